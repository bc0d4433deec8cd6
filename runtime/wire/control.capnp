# Messages about nodes, drivers, actors and supervisors.
@0xe45b19a07c2d8f63;
using Cxx = import "/capnp/c++.capnp";
$Cxx.namespace("rlrun::wire");
using Common = import "common.capnp";
using Hosts = import "hosts.capnp";

struct ClusterInfo {
  id @0 :UInt64;
  name @1 :Text;
  head @2 :Common.Address;
  nodeTimeout @3 :Int64;  # Nanoseconds; 0 is none.
  headPid @4 :Int32;
  launcherPid @5 :Int32;
  deputy @6 :Common.Address;  # The daemon that answers heartbeats while the head is stopped.
}

struct Join {
  node @0 :Common.Node;
  gpus @1 :List(Common.Pair);  # Each one's id and place.
  address @2 :Common.Address;
  hostsHead @3 :Bool;
  transport @4 :Text;
  pid @5 :Int32;
  networkSwitch @6 :Text;
  launcher @7 :UInt64;  # The same for all daemons that one launcher starts,
  attempt @8 :UInt32;   # each after all processes of the one before it are gone.
  pool @9 :Text;
  onlyByName @10 :Bool;
}

struct OpenDriver {
  client @0 :UInt64;
  machine @1 :Text;
  hostname @2 :Text;  # With it, the driver need not be on a node.
  pid @3 :Int32;
  program @4 :Text;
  attachment @5 :UInt64;      # The `rlrun attach` that started it,
  files @6 :Common.Address;   # and where that serves its host's files.
  isClientOnly @7 :Bool;         # It only calls, so it is neither asked to stop nor waited for.
}

struct LiveDrivers {
  # Every driver up to `last` that is not among `ids` has ended.
  ids @0 :List(UInt64);
  last @1 :UInt64;
}

struct DriverInfo {
  id @0 :UInt64;
  cluster @1 :ClusterInfo;
  node @2 :Common.Node;
  daemon @3 :Common.Address;
}

struct Program {
  # How to start a driver's executable again.
  path @0 :Text;
  sha256 @1 :Data;
  object @2 :UInt64;  # Its copy in the store,
  size @3 :UInt64;
  libraryPath @4 :Text;  # and where that copy finds its libraries.
  arguments @5 :List(Text);
  environment @6 :List(Common.Pair);
  folder @7 :Text;
  libraries @8 :List(Hosts.File);
}

struct Service {
  # An outside program, which a worker runs in place of a class. Times are in nanoseconds.
  command @0 :List(Text);
  probe @1 :Text;
  readyWithin @2 :Int64;
  every @3 :Int64;
  misses @4 :Int32;
  stopGrace @5 :Int64;
  releasePort @6 :Bool;
  permanent @7 :Bool;
  probeKey @8 :Text;
}

struct Spawn {
  driver @0 :UInt64;
  actors @1 :List(UInt64);  # By rank.
  name @2 :Text;
  grouped @3 :Bool;
  type @4 :Text;
  constructor @5 :UInt64;  # 0 for a worker that runs tasks, and ends with the link that asked.
  arguments @6 :Common.Value;
  request @7 :Common.Request;
  supervisor @8 :UInt64;
  retry @9 :Bool;
  environment @10 :List(Common.Pair);
  concurrency @11 :Int32 = 1;
  collective @12 :Bool;
  depth @13 :Int32;      # For tasks: 1, plus that of the task that asks.
  firstLease @14 :Bool;  # For tasks that have no worker yet.
  snapshot @15 :Bool;
  detached @16 :Bool;
  callLimit @17 :Int64;  # Nanoseconds; 0 is none.
  maker @18 :UInt64;        # The actor or the task that asks, the same in all its incarnations.
  makerClient @19 :UInt64;
  makerRestarted @20 :Bool;
  service @21 :Service;
}

struct Snapshot {
  # An actor's state after a call, and what it needs to run no call twice.
  actor @0 :UInt64;
  number @1 :UInt64;  # Counts up, across incarnations.
  state @2 :Common.Value;
  callers @3 :List(Caller);

  struct Caller {
    client @0 :UInt64;
    last @1 :UInt64;  # The request of its last call that is in the state.
    answers @2 :List(Answer);  # Those that it has yet to acknowledge.
  }

  struct Answer {
    request @0 :UInt64;
    union {
      value @1 :Common.Value;
      failure @2 :Common.Failure;
    }
  }
}

struct Incarnation {
  actor @0 :UInt64;
  number @1 :Int32;
}

struct Restart {
  actor @0 :UInt64;
  nonce @1 :UInt64;  # Tells a request that is sent again from a new one.
}

struct Reserve {
  id @0 :UInt64;  # Also that of an empty object, with which the reservation ends.
  driver @1 :UInt64;
  bundles @2 :List(Common.Resources);
  strategy @3 :Strategy;
  labels @4 :List(Common.Pair);
  node @5 :UInt64;

  enum Strategy {
    pack @0;
    spread @1;
    strictPack @2;
    strictSpread @3;
  }
}

struct GroupState {
  id @0 :UInt64;  # That of its first member.
  name @1 :Text;
  members @2 :List(UInt64);
  leaving @3 :List(UInt64);
}

struct Resize {
  group @0 :UInt64;
  size @1 :UInt32;
  seed @2 :UInt64;  # For the ids of new members.
}

struct Supervise {
  driver @0 :UInt64;
  id @1 :UInt64;
  strategy @2 :Strategy;
  maxRestarts @3 :Int32;
  within @4 :Int64;
  backoff @5 :Int64;
  parent @6 :UInt64;

  enum Strategy {
    oneForOne @0;
    oneForAll @1;
    restForOne @2;
  }
}

struct ActorState {
  id @0 :UInt64;
  name @1 :Text;
  type @2 :Text;
  phase @3 :Phase;
  incarnation @4 :Int32;  # All earlier ones are gone.
  node @5 :Text;
  pid @6 :Int32;
  address @7 :Common.Address;
  retry @8 :Bool;
  lastDeath @9 :Text;
  waitsFor @10 :Text;
  blamed @11 :List(Common.CallId);  # The calls that were running, if the last death began here.
  concurrency @12 :Int32 = 1;
  recalled @13 :Bool;  # A leased worker whose resources another needs.
  snapshot @14 :Bool;
  isService @15 :Bool;
  endpoint @16 :Common.Address;  # Of a service that is alive.
  finished @17 :Bool;            # Its program has ended with status 0.
  details @18 :Details;          # Only in a status.
  blamedAreOverdue @19 :Bool;    # It was killed because they had passed their limit.

  struct Details {
    driver @0 :UInt64;
    supervisor @1 :UInt64;
    detached @2 :Bool;
    resources @3 :Common.Resources;
    gpuIds @4 :List(Text);
    node @5 :UInt64;
  }

  enum Phase {
    pending @0;
    starting @1;
    alive @2;
    stopping @3;
    dead @4;
  }
}

struct StartWorker {
  actor @0 :UInt64;
  incarnation @1 :Int32;
  rank @2 :Int32;
  name @3 :Text;
  driver @4 :UInt64;
  program @5 :Program;
  constructor @6 :UInt64;
  arguments @7 :Common.Value;
  gpuIds @8 :List(Text);
  cpus @9 :Float64;
  environment @10 :List(Common.Pair);
  concurrency @11 :Int32 = 1;
  depth @12 :Int32;
  collective @13 :Bool;  # If the environment has no MASTER_PORT, the daemon reserves one.
  saves @14 :Bool;
  snapshot @15 :Snapshot;  # The last one, if there is any.
  callLimit @16 :Int64;
  origin @17 :Common.Address;  # Who serves the files of the driver's host, if anyone does.
  service @18 :Service;
}

struct WorkerSpec {
  # What a new worker finds in the descriptor that RLRUN_WORKER names.
  start @0 :StartWorker;
  driver @1 :DriverInfo;
  key @2 :Data;
}

struct WorkerReport {
  actor @0 :UInt64;
  incarnation @1 :Int32;
  union {
    started :group {
      pid @2 :Int32;
      port @3 :UInt16;  # If the daemon reserved one.
    }
    ready @4 :Common.Address;
    exited :group {
      how @5 :Text;
      lastLines @6 :Text;
      running @7 :List(Common.CallId);
      overdue @8 :Bool;
    }

    # From the worker to its daemon alone, which answers with its last lines.
    running @9 :Void;   # A call has thrown.
    failing @10 :Text;  # Why it is about to exit.
    stuck @11 :Text;    # The call for which it is to be killed.

    finished @12 :Void;  # A service's program has ended with status 0.
  }
  endpoint @13 :Common.Address;  # With a service's `ready`.
}

struct Output {
  actor @0 :UInt64;  # 0 for a driver's own lines, which are only logged.
  driver @1 :UInt64;
  node @2 :UInt64;
  name @3 :Text;
  isStderr @4 :Bool;
  lines @5 :Data;  # Each ends in a newline.
}

struct OutputTaken {
  actor @0 :UInt64;  # 0 is all output of all actors.
  node @1 :UInt64;
  bytes @2 :UInt64;
}

struct Event {
  kind @0 :Text;
  actor @1 :Text;
  node @2 :Text;
  text @3 :Text;
}

struct Summary {
  # What has failed since the cluster began.
  firstCause @0 :Text;
  deaths @1 :UInt64;
  lostNodes @2 :UInt64;
  headRestarts @3 :UInt64;
  recent @4 :List(Incident);
}

struct Incident {
  time @0 :Int64;  # On the head's monotonic clock, in nanoseconds.
  actor @1 :Text;
  cause @2 :Text;
}

struct DriverState {
  id @0 :UInt64;
  about @1 :OpenDriver;
  isRemote @2 :Bool;
  runFolder @3 :Text;
  files @4 :Common.Address;
}

struct SupervisorState {
  spec @0 :Supervise;
  order @1 :UInt64;
  restarts @2 :Int32;  # Those that count against its budget now.
}

struct ReservationState {
  spec @0 :Reserve;
  name @1 :Text;
  nodes @2 :List(UInt64);  # By bundle. Empty while it waits.
  waitsFor @3 :Text;
}

struct NodeState {
  node @0 :Common.Node;
  alive @1 :Bool;
  address @2 :Common.Address;
  transport @3 :Text;
  pid @4 :Int32;
  pool @5 :Text;
  left @6 :Bool;  # It is not alive because it was meant to go.
  idle @7 :Bool;  # Only in the answer to getNeeds.
  taken @8 :Common.Resources;  # Only in the answer to getStatus.
}

struct Status {
  cluster @0 :ClusterInfo;
  nodes @1 :List(NodeState);
  actors @2 :List(ActorState);
  waiting @3 :List(Common.Pair);  # All else that waits, with the reason.
  wanted @4 :List(Common.Resources.Amount);  # More nodes, by pool. Only in the answer to getNeeds.
  # These, `actors` and `waiting` are only in the answer to getStatus.
  workers @5 :List(ActorState);  # For tasks.
  drivers @6 :List(DriverState);
  supervisors @7 :List(SupervisorState);
  reservations @8 :List(ReservationState);
  summary @9 :Summary;
  gpuSeconds @10 :List(Common.Resources.Amount);  # By role.
  now @11 :Int64;                                 # On the clock of the incidents.
}
