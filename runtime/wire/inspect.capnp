# Messages with which the CLI inspects a cluster's processes. Times are in nanoseconds.
@0xa7d3e5c91f48b260;

using Cxx = import "/capnp/c++.capnp";
$Cxx.namespace("rlrun::wire");

struct TypeSchema {
  # How a C++ type is encoded; see <rlrun/detail/type_schema.hpp>.
  kind @0 :UInt8;
  type @1 :Text;
  size @2 :UInt64;
  parts @3 :List(Part);
  item @4 :Int32 = -1;  # For a channel, the index of its items' schema.

  struct Part {
    typeSchema @0 :UInt32;  # An index into Methods.typeSchemas.
    name @1 :Text;
    hasDefault @2 :Bool;
    byDefault @3 :Data;  # The encoded default value.
  }
}

struct Methods {
  typeSchemas @0 :List(TypeSchema);
  methods @1 :List(Method);

  struct Method {
    name @0 :Text;  # The method's name without its class.
    id @1 :UInt64;
    signatureHash @2 :UInt64;
    typeSchema @3 :UInt32;  # Set only if `encoding` is `typed`.
    kind @4 :UInt8;         # rlrun::caller::Method::Kind
    encoding @5 :Encoding;
    signature @6 :Text;  # A Python method's parameters and result, as Python shows them.
  }

  enum Encoding {
    # How a call's arguments and result are encoded.
    typed @0;    # By a C++ type schema.
    pickled @1;  # Between Python processes.
    words @2;    # For `rlrun call` to Python: a list of strings, and a string of JSON in return.
  }
}

struct Activity {
  # The call statistics of one incarnation of an actor.
  age @0 :Int64;
  tallies @1 :List(Tally);
  running @2 :List(Span);  # The open calls: all for getTimeline, and at most 2,048 for getActivity.
  recent @3 :List(Span);   # Only in the answer to getTimeline.

  struct Tally {
    caller @0 :UInt64;  # 0 stands for all callers that have long been idle.
    method @1 :Text;
    calls @2 :UInt64;
    failures @3 :UInt64;
    time @4 :Int64;
  }
  struct Span {
    caller @0 :UInt64;
    method @1 :Text;
    start @2 :Int64;  # Since the Unix epoch, on the worker's host's clock.
    length @3 :Int64;
    lane @4 :UInt32;  # The calls of one lane do not overlap in time.
    failed @5 :Bool;
    awaits @6 :Text;  # What a suspended coroutine waits for.
  }
}

struct StoreUse {
  objects @0 :UInt64;
  bytes @1 :UInt64;  # The total of in-memory and spilled bytes.
  inMemory @2 :UInt64;
  capacity @3 :UInt64;
}

struct Load {
  # CPU time in clock ticks since boot, summed over the CPUs that the daemon may use.
  busyTicks @0 :UInt64;
  allTicks @1 :UInt64;
  # The memory of the whole host.
  usedMemory @2 :UInt64;
  allMemory @3 :UInt64;
}

struct LogQuery {
  patterns @0 :List(Text);
  from @1 :UInt64;
  last @2 :Int64;  # How many lines to return from the end. Negative means all.
}

struct LogPart {
  lines @0 :Data;
  next @1 :UInt64;
  more @2 :Bool;
}
