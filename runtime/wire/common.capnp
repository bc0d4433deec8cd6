# Schemas only grow: add fields and union members with new numbers, and never change or reuse one.
@0xd1a7c3e94b60f281;
using Cxx = import "/capnp/c++.capnp";
$Cxx.namespace("rlrun::wire");

struct Address {
  machine @0 :Text;  # A machine id. Processes with the same one can reach each other's `socket`.
  socket @1 :Text;   # The name of an abstract Unix socket.
  host @2 :Text;     # An IP address. Empty if the process accepts no links from other nodes.
  port @3 :UInt16;
}

struct Pair {
  key @0 :Text;
  value @1 :Text;
}

struct Resources {
  cpus @0 :Float64;
  gpus @1 :Float64;
  memory @2 :UInt64;
  custom @3 :List(Amount);

  struct Amount {
    name @0 :Text;
    amount @1 :Float64;
  }
}

struct Node {
  id @0 :UInt64;
  hostname @1 :Text;
  resources @2 :Resources;
  labels @3 :List(Pair);
  address @4 :Text;
}

struct Request {
  resources @0 :Resources;
  node @1 :UInt64;
  labels @2 :List(Pair);
  group @3 :UInt64;
  bundle @4 :Int32;  # The index of a bundle in the placement group, or -1 for any.
  preferred @5 :UInt64;
}

struct Failure {
  kind @0 :UInt8;  # rlrun::Failure::Kind
  text @1 :Text;
  exception @2 :Data;  # A pickled Python exception.
}

struct CallId {
  caller @0 :UInt64;
  request @1 :UInt64;
}

struct Value {
  # An encoded value: `bytes`, or the stored `object` of `size` bytes if that is set.
  bytes @0 :Data;
  object @1 :UInt64;
  size @2 :UInt64;
  refs @3 :List(Ref);  # The refs inside the value. The encoding refers to them by index.
  home @4 :UInt64;     # The node on which the object was made.

  struct Ref {
    id @0 :UInt64;
    union {
      value @1 :Value;
      failure @2 :Failure;
    }
  }
}
