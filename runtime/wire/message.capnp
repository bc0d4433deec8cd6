# The one type of frame on every link.
@0x9c6e52f1a83d47b5;
using Cxx = import "/capnp/c++.capnp";
$Cxx.namespace("rlrun::wire");
using Channels = import "channels.capnp";
using Common = import "common.capnp";
using Control = import "control.capnp";
using Hosts = import "hosts.capnp";
using Inspect = import "inspect.capnp";
using Objects = import "objects.capnp";

const protocolVersion :UInt32 = 1;

struct Hello {
  version @0 :UInt32;
  key @1 :Data;
  cluster @2 :UInt64;  # 0 if the sender knows only the address.
  target @3 :UInt64;
}

struct Call {
  method @0 :UInt64;
  signature @1 :UInt64;
  arguments @2 :Common.Value;
  attempt @3 :Int32;  # How many workers it has been sent to before.
  acknowledged @4 :List(UInt64);
}

struct Introduction {
  # Begins each link of a client that comes back when its link breaks.
  client @0 :UInt64;
  attempt @1 :UInt64;  # Its link with the highest is the one that counts.

  # To a worker, or to channels.
  resumes @2 :Bool;          # It will send requests again, so answers are kept until acknowledged.
  awaited @3 :List(UInt64);  # It has acknowledged all other answers.

  # To the directory. It has released all other objects.
  recorded @4 :List(Objects.Object);
  unrecorded @5 :List(UInt64);
}

struct Message {
  request @0 :UInt64;  # Set if an answer is wanted; the answer repeats it.

  union {
    # Opening a link: hello, then done or failure.
    hello @1 :Hello;

    # Answers.
    done @2 :Void;
    failure @3 :Common.Failure;
    value @4 :Common.Value;
    missed @5 :List(UInt64);  # To a hold: these objects had been freed.
    cluster @6 :Control.ClusterInfo;
    driver @7 :Control.DriverInfo;
    name @8 :Text;  # Of what was spawned, without a rank.
    status @9 :Control.Status;
    path @10 :Text;
    source @11 :Objects.StoreInfo;

    # Caller to worker.
    call @12 :Call;
    acknowledged @13 :List(UInt64);  # These answers arrived, and their objects are held.

    # To the head's control service.
    join @14 :Control.Join;
    heartbeat @15 :Void;
    workerReport @16 :Control.WorkerReport;
    output @17 :Control.Output;
    outputTaken @18 :Control.OutputTaken;
    openDriver @19 :Control.OpenDriver;
    program @20 :Control.Program;
    closeDriver @21 :Void;
    spawn @22 :Control.Spawn;
    supervise @23 :Control.Supervise;
    watch @24 :UInt64;
    kill @25 :UInt64;
    find @26 :Text;
    awaitNodes @27 :UInt32;  # Answers with the nodes once the head's and this many have joined.
    getStatus @28 :Void;

    # From the head's control service.
    actorState @29 :Control.ActorState;
    event @30 :Control.Event;
    startWorker @31 :Control.StartWorker;
    liveDrivers @32 :Control.LiveDrivers;
    shutdown @33 :Void;

    # To the head's object directory.
    announce @34 :Objects.Object;  # A new one, whose first holder is the sender.
    hold @35 :List(UInt64);
    release @36 :List(UInt64);
    inventory @37 :List(Objects.Object);  # A store's whole objects.
    locate @38 :Objects.Locate;
    copyMade @39 :UInt64;
    copyDropped @40 :UInt64;

    # To a node's store. Each create and open pins the object until an unpin.
    create @41 :Objects.Object;
    seal @42 :UInt64;
    open @43 :Objects.Object;
    unpin @44 :UInt64;
    free @45 :UInt64;
    promote @46 :UInt64;

    # Between stores.
    transportAddress @47 :Data;  # Where chunks are to go. Without it they come on this link.
    pull @48 :Objects.Pull;
    chunk @49 :Objects.Chunk;
    pullFailed @50 :UInt64;  # Its transfer.

    # To the directory, which passes them on to stores.
    broadcast @51 :Objects.Broadcast;
    fetch @52 :Objects.Object;
    getStoredBytes @53 :UInt64;  # Of this node.
    storedBytes @54 :UInt64;

    # To a node's channels. A receive is answered with a value, or with done if the channel ended.
    openChannel @55 :Channels.ChannelSpec;
    send @56 :Channels.ChannelUse;
    receive @57 :Channels.ChannelUse;
    closeChannel @58 :UInt64;

    getCluster @59 :Void;  # To the head's control service.
    getInventory @60 :Void;  # From the directory to a store.

    # To the head's control service.
    reserve @61 :Control.Reserve;
    awaitPlacement @62 :UInt64;
    getPlacement @63 :UInt64;  # While the group waits, the answer is a timeout with the reason.
    lend @64 :UInt64;          # A leased worker does without its CPUs,
    reclaim @65 :UInt64;       # until this.
    watchGroup @66 :UInt64;
    findGroup @67 :Text;
    resize @68 :Control.Resize;
    groupSeen @69 :UInt64;  # For each groupState that answered no request.
    groupState @70 :Control.GroupState;

    cancel @71 :Void;  # Caller to worker, with the call's request number.

    # To the head's control service, with one request number: who has long waited for what.
    waitLasts @72 :Common.Pair;
    waitEnded @73 :Void;

    # An introduction is answered with one of the other two.
    introduction @74 :Introduction;
    welcome @75 :Void;
    expelled @76 :Text;  # It is not to come back, for this reason.

    # To the head's control service.
    leave @77 :Text;  # A node's workers are all gone, for this reason.
    restart @78 :Control.Restart;
    commit @79 :Control.Snapshot;
    getSummary @80 :Void;

    # From the head's control service.
    stopWorker @81 :Control.Incarnation;
    committed @82 :List(UInt64);  # The snapshot's callers that are gone.
    summary @83 :Control.Summary;

    stuck @84 :Bool;      # Worker to caller: whether it runs a call that is past its limit.
    lastLines @85 :Text;  # Daemon to worker.

    # To the head's control service, which passes it on to every driver and answers with done, or
    # with a failure if there is none.
    stop @86 :Void;
    awaitStop @87 :Void;  # The same, but the answer comes when they have ended.

    # To the head's control service.
    down @88 :Void;       # Its launcher is to end the cluster.
    getNeeds @89 :Void;   # Answers with the nodes, and how many more are wanted.
    dismiss @90 :UInt64;  # That node is to leave, unless something would be lost with it.
    depart @91 :Void;     # Like leave, but of a node that was meant to go.

    # To a daemon's files.
    describeFile @92 :Text;
    file @93 :Hosts.File;
    readFile @94 :Hosts.FilePart;
    fileBytes @95 :Data;  # Empty at the end.

    # To a daemon's doctor service, with the nodes that it is to try to reach.
    examine @96 :List(Control.NodeState);
    findings @97 :List(Hosts.Finding);

    # To a worker's inspector, with its client's id.
    getMethods @98 :UInt64;
    methods @99 :Inspect.Methods;
    getActivity @100 :UInt64;
    getTimeline @101 :UInt64;
    activity @102 :Inspect.Activity;

    # To a daemon's inspector.
    getLoad @103 :Void;
    load @104 :Inspect.Load;
    getStacks @105 :Int32;  # Of that process and its descendants.
    stacks @106 :Text;

    # To a node's store. A driver on another host moves a pinned object's bytes by the last two.
    getStoreUse @107 :Void;
    storeUse @108 :Inspect.StoreUse;
    putBytes @109 :Objects.Chunk;  # Its transfer is the object.
    getBytes @110 :Objects.Pull;   # Answered with fileBytes.

    # To the head's log service.
    readLog @111 :Inspect.LogQuery;
    logPart @112 :Inspect.LogPart;

    # To the head's control service.
    closeAttachment @113 :UInt64;  # Its drivers have ended.
    runFolder @114 :Text;          # From a driver.
  }
}
