# Messages about the host that a daemon runs on.
@0xf2c81a6d93b5e047;

using Cxx = import "/capnp/c++.capnp";
$Cxx.namespace("rlrun::wire");

struct File {
  path @0 :Text;
  size @1 :UInt64;
  modified @2 :Int64;  # The mtime in whole seconds, since a copy may drop the fraction.
  sha256 @3 :Text;     # In hexadecimal. Set only in the answer to describeFile.
  # The next two fields are set only in the answer to listFolder.
  isFolder @4 :Bool;
  modifiedFraction @5 :UInt32;  # In nanoseconds.
}

struct FilePart {
  path @0 :Text;
  offset @1 :UInt64;
}

struct Finding {
  topic @0 :Text;
  level @1 :Level;
  text @2 :Text;

  enum Level {
    ok @0;
    warning @1;
    fault @2;
  }
}
