# Message, the root type of every frame on every link.
@0x9c6e52f1a83d47b5;
using Cxx = import "/capnp/c++.capnp";
$Cxx.namespace("rlrun::wire");
using Channels = import "channels.capnp";
using Common = import "common.capnp";
using Control = import "control.capnp";
using Hosts = import "hosts.capnp";
using Inspect = import "inspect.capnp";
using Objects = import "objects.capnp";

const protocolVersion :UInt32 = 2;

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
  attempt @3 :Int32;  # How many workers the call has been sent to before.
  acknowledged @4 :List(UInt64);
  # For a Python worker, which has no types of its own: a serialized Inspect.Methods that describes
  # the called method alone.
  declaration @5 :Data;
}

struct StreamItem {
  index @0 :UInt64;  # The item's position in its stream, from 0.
  value @1 :Common.Value;
}

struct Introduction {
  # Identifies a client that reconnects when its link breaks. It begins each of that client's links.
  client @0 :UInt64;
  attempt @1 :UInt64;  # Counts the client's links. The link with the highest count is current.

  # The next two fields are for a worker or a node's channel service.
  resumes @2 :Bool;          # The client resends requests, so keep answers until acknowledged.
  awaited @3 :List(UInt64);  # The requests still awaiting answers. All others are acknowledged.

  # The next two fields are for a node's holds service, and from there for the object directory.
  # They list all the objects that the client holds, split by whether the hold has been recorded.
  recorded @4 :List(Objects.Object);
  unrecorded @5 :List(UInt64);

  isDriver @6 :Bool;  # Nothing fences a driver, so it may come back after the head has ended it.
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
    missed @5 :List(UInt64);  # Answers `hold`: these objects had already been freed.
    cluster @6 :Control.ClusterInfo;
    driver @7 :Control.DriverInfo;
    name @8 :Text;  # The name of the spawned actor or group, without a rank.
    status @9 :Control.Status;
    path @10 :Text;
    source @11 :Objects.StoreInfo;

    # Caller to worker.
    call @12 :Call;
    acknowledged @13 :List(UInt64);  # The caller has these answers, and holds their objects.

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
    awaitNodes @27 :UInt32;  # Asks for the nodes, once this many and the head's node have joined.
    getStatus @28 :Void;

    # From the head's control service.
    actorState @29 :Control.ActorState;
    event @30 :Control.Event;
    startWorker @31 :Control.StartWorker;
    liveDrivers @32 :Control.LiveDrivers;
    shutdown @33 :Void;

    # From a process to its node's holds service, and from there to the head's object directory.
    announce @34 :List(Objects.Object);  # Registers new objects, whose first holder is the sender.
    hold @35 :List(Objects.Object);
    release @36 :List(UInt64);

    # To the head's object directory.
    inventory @37 :List(Objects.Object);  # The complete objects that a store has.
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
    transportAddress @47 :Data;  # The UCX address for chunks. Without one, chunks use this link.
    pull @48 :Objects.Pull;
    chunk @49 :Objects.Chunk;
    pullFailed @50 :UInt64;  # The id of the transfer that failed.

    # To the object directory, which passes these requests on to stores.
    broadcast @51 :Objects.Broadcast;
    fetch @52 :Objects.Object;
    getStoredBytes @53 :UInt64;  # The id of the node to ask.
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
    getPlacement @63 :UInt64;  # A waiting placement group gives a timeout, with the reason.
    lend @64 :UInt64;          # This leased worker gives up its CPUs for now.
    reclaim @65 :UInt64;       # This leased worker takes back the CPUs that it lent.
    watchGroup @66 :UInt64;
    findGroup @67 :Text;
    resize @68 :Control.Resize;
    groupSeen @69 :UInt64;  # Acknowledges each groupState that was not the answer to a request.
    groupState @70 :Control.GroupState;

    cancel @71 :Void;  # Caller to worker, with the call's request number.

    # To the head's control service: a long wait begins (who waits, and for what) and ends. Both
    # messages carry the same request number.
    waitLasts @72 :Common.Pair;
    waitEnded @73 :Void;

    # An introduction is answered with `welcome` or `expelled`.
    introduction @74 :Introduction;
    welcome @75 :Void;
    expelled @76 :Text;  # The reason why the client must not reconnect.

    # To the head's control service.
    leave @77 :Text;  # The sending node leaves, for this reason. Its workers are all gone.
    restart @78 :Control.Restart;
    commit @79 :Control.Snapshot;
    getSummary @80 :Void;

    # From the head's control service.
    stopWorker @81 :Control.Incarnation;
    committed @82 :List(UInt64);  # Answers `commit`: the snapshot's callers that have ended.
    summary @83 :Control.Summary;

    stuck @84 :Bool;      # Worker to caller: whether the worker is running an overdue call.
    lastLines @85 :Text;  # Daemon to worker.

    # To the head's control service, which passes the request on to every driver. It answers with
    # done, or with a failure if there is no driver.
    stop @86 :Void;
    awaitStop @87 :Void;  # Like `stop`, but answered only when the drivers have ended.

    # To the head's control service.
    down @88 :Void;       # Asks the head's launcher to shut down the cluster.
    getNeeds @89 :Void;   # Asks for the nodes, and how many more are wanted.
    dismiss @90 :UInt64;  # Removes this node if it is idle and nothing would be lost with it.
    depart @91 :Void;     # Like `leave`, but for a node whose removal was planned.

    # To a daemon's file server.
    describeFile @92 :Text;
    file @93 :Hosts.File;
    readFile @94 :Hosts.FilePart;
    fileBytes @95 :Data;  # Empty at the end of the file.

    # To a daemon's doctor service, with the nodes that it is to try to reach.
    examine @96 :List(Control.NodeState);
    findings @97 :List(Hosts.Finding);

    # To a worker's inspector. Each request carries that worker's client id.
    getMethods @98 :UInt64;
    methods @99 :Inspect.Methods;
    getActivity @100 :UInt64;
    getTimeline @101 :UInt64;
    activity @102 :Inspect.Activity;

    # To a daemon's inspector.
    getLoad @103 :Void;
    load @104 :Inspect.Load;
    getStacks @105 :Int32;  # Asks for the stack traces of this pid and its descendants.
    stacks @106 :Text;

    # To a node's store. A driver on another host writes and reads a pinned object's bytes with
    # `putBytes` and `getBytes`.
    getStoreUse @107 :Void;
    storeUse @108 :Inspect.StoreUse;
    putBytes @109 :Objects.Chunk;  # The chunk's `transfer` field holds the object's id.
    getBytes @110 :Objects.Pull;   # Answered with fileBytes.

    # To the head's log service.
    readLog @111 :Inspect.LogQuery;
    logPart @112 :Inspect.LogPart;

    # To the head's control service.
    closeAttachment @113 :UInt64;  # The drivers of this `rlrun attach` have ended.
    runFolder @114 :Text;          # A driver reports its run folder.

    # Streams. Both messages carry the call's request number, and the call's answer ends the stream.
    item @115 :StreamItem;  # Worker to caller.
    consumed @116 :UInt64;  # Caller to worker: how many items the reader has taken so far.

    # To a node's channels: fails the sender's send or receive of this number, if that still waits.
    withdraw @117 :UInt64;

    # To the object directory: whether the process with this client id has ended.
    hasEnded @118 :UInt64;
    ended @119 :Bool;

    # To a worker's inspector, with its client id. Answered with `stacks`, its Python frames.
    getFrames @120 :UInt64;

    # To a daemon's file server. Each entry's path is its name in the folder.
    listFolder @121 :Text;
    files @122 :List(Hosts.File);

    # From a process or the directory: asks a node to announce these objects to the directory. From
    # the directory, an empty list means all.
    publish @123 :List(UInt64);

    # Driver to head: the id of the node that now counts its holds, after its daemon was replaced.
    settled @124 :UInt64;
    noDaemon @125 :Void;  # From the head: no daemon has replaced the driver's in time.

    # Launcher to head, and from there to every driver: the job's time limit is near. Unlike `stop`,
    # it does not end a driver that never checks for a stop request.
    timeIsShort @126 :Void;
  }
}
