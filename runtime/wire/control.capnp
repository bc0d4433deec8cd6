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
  nodeTimeout @3 :Int64;  # In nanoseconds; 0 means no timeout.
  headPid @4 :Int32;
  launcherPid @5 :Int32;
  deputy @6 :Common.Address;  # The daemon that answers heartbeats while the head is stopped.
}

struct Join {
  node @0 :Common.Node;
  gpus @1 :List(Common.Pair);  # Each GPU's id, and its place in the machine's topology.
  address @2 :Common.Address;
  hostsHead @3 :Bool;
  transport @4 :Text;
  pid @5 :Int32;
  networkSwitch @6 :Text;
  launcher @7 :UInt64;  # The launcher's id, the same for all daemons that it starts.
  # Counts the daemons of `launcher`. Each starts after its predecessor's processes end.
  attempt @8 :UInt32;
  pool @9 :Text;
  onlyByName @10 :Bool;
  again @11 :Bool;  # Whether the head has admitted this daemon before.
}

struct OpenDriver {
  client @0 :UInt64;
  machine @1 :Text;
  hostname @2 :Text;  # If set, the driver's host need not be a node of the cluster.
  pid @3 :Int32;
  program @4 :Text;
  attachment @5 :UInt64;      # The id of the `rlrun attach` that started the driver.
  files @6 :Common.Address;   # Where that `rlrun attach` serves its host's files.
  isClientOnly @7 :Bool;      # The driver only makes calls: it is not asked to stop or waited for.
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
  # How to start a driver's workers. A Python driver sets only `environment` and `folder`.
  path @0 :Text;
  sha256 @1 :Data;
  object @2 :UInt64;  # The id of the executable's copy in the object store.
  size @3 :UInt64;
  libraryPath @4 :Text;  # The folders in which that copy finds its shared libraries.
  arguments @5 :List(Text);
  environment @6 :List(Common.Pair);
  folder @7 :Text;
  libraries @8 :List(Hosts.File);
}

struct Service {
  # An external program that a worker runs instead of an actor class. Times are in nanoseconds.
  command @0 :List(Text);
  probe @1 :Text;
  readyWithin @2 :Int64;
  every @3 :Int64;
  misses @4 :Int32;
  stopGrace @5 :Int64;
  releasePort @6 :Bool;
  permanent @7 :Bool;
  probeKey @8 :Text;
  probesFirstRankOnly @9 :Bool;
}

struct Spawn {
  driver @0 :UInt64;
  actors @1 :List(UInt64);  # The actors' ids, by rank.
  name @2 :Text;
  grouped @3 :Bool;
  type @4 :Text;
  constructor @5 :UInt64;  # 0 for a task worker, which ends with the client that leased it.
  arguments @6 :Common.Value;
  request @7 :Common.Request;
  supervisor @8 :UInt64;
  retry @9 :Bool;
  environment @10 :List(Common.Pair);
  concurrency @11 :Int32 = 1;
  collective @12 :Bool;
  depth @13 :Int32;      # For a task worker: the nesting depth, 1 more than the requester's.
  firstLease @14 :Bool;  # For a task worker: whether its pool has no other worker yet.
  snapshot @15 :Bool;
  detached @16 :Bool;
  callLimit @17 :Int64;  # In nanoseconds; 0 means no limit.
  maker @18 :UInt64;  # The id of the spawning actor or task, the same in all its incarnations.
  makerClient @19 :UInt64;
  makerRestarted @20 :Bool;
  service @21 :Service;
  maxOpenCalls @22 :Int32 = 1;
  # If set, the worker is this Python command, and not the driver's executable. An empty first word
  # stands for the node's default interpreter.
  python @23 :List(Text);
}

struct Snapshot {
  # An actor's state after a call, with the cached answers that keep calls from running twice.
  actor @0 :UInt64;
  number @1 :UInt64;  # A sequence number that keeps rising across incarnations.
  state @2 :Common.Value;
  callers @3 :List(Caller);

  struct Caller {
    client @0 :UInt64;
    last @1 :UInt64;  # The request number of the caller's last call that the state includes.
    answers @2 :List(Answer);  # The answers that the caller has not acknowledged yet.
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
  nonce @1 :UInt64;  # Distinguishes a resent request from a new one.
}

struct Reserve {
  id @0 :UInt64;  # Also the id of an empty object. The reservation ends when that is freed.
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
  id @0 :UInt64;  # The group's id, which is the id of its first member.
  name @1 :Text;
  members @2 :List(UInt64);
  leaving @3 :List(UInt64);
}

struct Resize {
  group @0 :UInt64;
  size @1 :UInt32;
  seed @2 :UInt64;  # The seed from which the new members' ids are generated.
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
  incarnation @4 :Int32;  # The current incarnation. All earlier ones have ended.
  node @5 :Text;
  pid @6 :Int32;
  address @7 :Common.Address;
  retry @8 :Bool;
  lastDeath @9 :Text;
  waitsFor @10 :Text;
  # The calls that were running when the actor last died, if it caused that death itself.
  blamed @11 :List(Common.CallId);
  concurrency @12 :Int32 = 1;
  recalled @13 :Bool;  # Whether the head wants this leased worker's resources back.
  snapshot @14 :Bool;
  isService @15 :Bool;
  endpoint @16 :Common.Address;  # The address of a service, while it is alive.
  finished @17 :Bool;            # Whether a service's program has exited with status 0.
  details @18 :Details;          # Set only inside a Status.
  blamedAreOverdue @19 :Bool;    # Whether it was killed because the `blamed` calls were overdue.
  maxOpenCalls @20 :Int32 = 1;
  unsentAnswers @21 :Data;  # What the last incarnation left: see unsent_answers.hpp.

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
  snapshot @15 :Snapshot;  # The actor's latest snapshot, if it has one.
  callLimit @16 :Int64;
  origin @17 :Common.Address;  # The file server on the driver's host, if there is one.
  service @18 :Service;
  maxOpenCalls @19 :Int32 = 1;
  python @20 :List(Text);  # As in Spawn.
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
      port @3 :UInt16;  # The MASTER_PORT, if the daemon reserved one.
    }
    ready @4 :Common.Address;
    exited :group {
      how @5 :Text;
      lastLines @6 :Text;
      running @7 :List(Common.CallId);
      overdue @8 :Bool;
      unsentAnswers @14 :Data;
    }

    # From the worker to its daemon only. The daemon answers `running` and `failing` with the last
    # lines of the worker's stderr.
    running @9 :Void;   # A call has thrown, and the worker keeps running.
    failing @10 :Text;  # Why the worker is about to exit.
    stuck @11 :Text;    # Asks to be killed. The text names the overdue call.

    finished @12 :Void;  # A service's program has ended with status 0.
  }
  endpoint @13 :Common.Address;  # The address of a service, sent with its `ready`.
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
  actor @0 :UInt64;  # 0 acknowledges all the output of all actors.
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
  restarts @2 :Int32;  # The number of restarts that currently count against the restart budget.
}

struct ReservationState {
  spec @0 :Reserve;
  name @1 :Text;
  nodes @2 :List(UInt64);  # Each bundle's node. Empty until the placement group is placed.
  waitsFor @3 :Text;
}

struct NodeState {
  node @0 :Common.Node;
  alive @1 :Bool;
  address @2 :Common.Address;
  transport @3 :Text;
  pid @4 :Int32;
  pool @5 :Text;
  left @6 :Bool;  # Whether the node left on purpose, as opposed to being lost.
  idle @7 :Bool;  # Only in the answer to getNeeds.
  taken @8 :Common.Resources;  # Only in the answer to getStatus.
}

struct Status {
  cluster @0 :ClusterInfo;
  nodes @1 :List(NodeState);
  actors @2 :List(ActorState);
  waiting @3 :List(Common.Pair);  # Waiting placement groups, leases and long waits, with reasons.
  wanted @4 :List(Common.Resources.Amount);  # Extra nodes wanted, by pool. Only for getNeeds.
  # `actors`, `waiting` and all the fields below are set only in the answer to getStatus.
  workers @5 :List(ActorState);  # The task workers.
  drivers @6 :List(DriverState);
  supervisors @7 :List(SupervisorState);
  reservations @8 :List(ReservationState);
  summary @9 :Summary;
  gpuSeconds @10 :List(Common.Resources.Amount);  # By role.
  now @11 :Int64;                                 # The current time on Incident.time's clock.
}
