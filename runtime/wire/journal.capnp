# The records of the head's journal. A change that makes older records unreadable needs a new format
# version, and a migration in runtime/head/journal/sqlite_storage.cpp.
@0xc3f6b1e08a72d954;
using Cxx = import "/capnp/c++.capnp";
$Cxx.namespace("rlrun::wire");
using Common = import "common.capnp";
using Control = import "control.capnp";

struct Record {
  # A record's key is its kind (which member of this union is set) plus an id.
  union {
    node @0 :NodeRecord;
    driver @1 :DriverRecord;
    lastDriver @2 :UInt64;
    supervisor @3 :SupervisorRecord;
    reservation @4 :ReservationRecord;
    actorGroup @5 :GroupRecord;
    actor @6 :ActorRecord;
    snapshot @7 :Control.Snapshot;
    summary @8 :Control.Summary;
    holder @9 :Void;  # Only release 0.1 writes these, and the head deletes them.
    gpuSeconds @10 :List(Common.Resources.Amount);  # The GPU time of ended processes, by role.
  }
}

struct NodeRecord {
  join @0 :Control.Join;
  alive @1 :Bool;
  arrival @2 :UInt64;
  formerly @3 :List(UInt64);  # The node ids of the earlier daemons that the same launcher started.
  left @4 :Bool;
}

struct DriverRecord {
  client @0 :UInt64;
  node @1 :UInt64;
  console @2 :UInt64;
  program @3 :Control.Program;
  ending @4 :Bool;
  about @5 :Control.OpenDriver;
  isRemote @6 :Bool;
  runFolder @7 :Text;
}

struct SupervisorRecord {
  spec @0 :Control.Supervise;
  order @1 :UInt64;
  restarts @2 :List(Int64);  # On the head's monotonic clock, in nanoseconds.
  orphaned @3 :Bool;
}

struct Assignment {
  node @0 :UInt64;
  gpus @1 :List(UInt32);  # GPU indices, within the node or within the bundle.
  bundle @2 :UInt32;
}

struct ReservationRecord {
  spec @0 :Control.Reserve;
  name @1 :Text;
  order @2 :UInt64;
  released @3 :Bool;
  assignments @4 :List(Assignment);  # Empty until the placement group has been placed.
}

struct GroupRecord {
  spawn @0 :Control.Spawn;
  name @1 :Text;
  driver @2 :UInt64;
  request @3 :Common.Request;
  members @4 :List(UInt64);
  leaving @5 :List(UInt64);
  hired @6 :UInt64;
}

struct ActorRecord {
  state @0 :Control.ActorState;
  actorGroup @1 :UInt64;
  rank @2 :Int32;
  driver @3 :UInt64;
  lessee @4 :UInt64;
  request @5 :Common.Request;
  order @6 :UInt64;
  assignment @7 :Assignment;
  hasProcess @8 :Bool;
  due @9 :Int64;
  rendezvous @10 :List(Common.Pair);
  killReason @11 :Text;
  round @12 :UInt64;
  lastRestart @13 :UInt64;
  launched @14 :Int64;
}
