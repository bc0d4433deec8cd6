# Messages about channels.
@0xa63f90c15d7e24b8;
using Cxx = import "/capnp/c++.capnp";
$Cxx.namespace("rlrun::wire");
using Common = import "common.capnp";

struct ChannelSpec {
  id @0 :UInt64;
  name @1 :Text;
  capacity @2 :UInt64;
  driver @3 :UInt64;
}

struct ChannelUse {
  channel @0 :UInt64;
  limit @1 :Int64;  # The timeout in nanoseconds. The maximum value means no timeout.
  item @2 :Common.Value;
  # A daemon frees a channel that is closed and drained. These tell it from one that has been lost.
  driver @3 :UInt64;
  node @4 :UInt64;
}
