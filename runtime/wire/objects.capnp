# Messages about stored objects.
@0xb8f2047d5e13ac96;
using Cxx = import "/capnp/c++.capnp";
$Cxx.namespace("rlrun::wire");
using Common = import "common.capnp";

struct Object {
  id @0 :UInt64;
  size @1 :UInt64;
  home @2 :UInt64;  # The node on which the object was created.
}

struct StoreInfo {
  node @0 :UInt64;
  hostname @1 :Text;
  address @2 :Common.Address;
}

struct Locate {
  object @0 :UInt64;
  avoid @1 :List(UInt64);  # Nodes to offer as the source only if no other has a copy.
}

struct Broadcast {
  objects @0 :List(UInt64);
  nodes @1 :List(UInt64);
}

struct Pull {
  # Asks for one chunk.
  object @0 :UInt64;
  transfer @1 :UInt64;
  offset @2 :UInt64;
  onLink @3 :Bool;  # Send the chunk on the link, even if the receiver gave a transport address.
}

struct Chunk {
  transfer @0 :UInt64;
  offset @1 :UInt64;
  bytes @2 :Data;
}
