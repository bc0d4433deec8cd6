// The page's figures, nodes and lists.

const MOST_NODES = 200;

function drawFigures({ cluster, run }) {
  const latest = (name, show) => pointsOf(run?.metrics ?? [], name).slice(-1).map(([, value]) => show(value))[0];
  const steps = timedSteps(run).slice(-20);
  const alive = (all) => `${all.filter((one) => one.state === "alive").length} of ${all.length}`;
  const gpuHours = sum(Object.values(cluster?.gpu_hours ?? {}));
  const restarts = sum(membersOf({ cluster, run }).map((member) => member.incarnation ?? 0));
  return [
    ["step", latest("step", String)],
    ["mean reward", latest("reward_mean", short)],
    ["held-out accuracy", latest("eval_accuracy", short)],
    ["held-out loss", latest("eval_loss", short)],
    ["trials over", run?.search && `${run.search.results.filter((result) => !result.goes_on).length} of ${run.search.trials.length}`],
    ["a step takes", steps.length > 0 && duration(sum(steps.map(timeOf)) / steps.length)],
    ["nodes alive", cluster && alive(cluster.nodes)],
    ["actors alive", cluster && alive(cluster.actors)],
    ["restarts", String(restarts)],
    ["GPU-hours", gpuHours > 0 && short(gpuHours)],
  ].filter(([, value]) => value).map(([name, value]) => html("div", "figure", html("span", "faint", name), html("b", "", value)));
}

function meter(name, share, text = percent(share)) {
  const bar = html("div");
  bar.style.width = percent(Math.min(1, share));
  return html("div", "", html("span", "faint", `${name} `), text, html("div", "meter", bar));
}

function drawNode(node, earlier) {
  const { load, store, resources, taken } = node;
  const since = (key) => load[key] - (earlier?.load?.[key] ?? 0);
  const promised = (name, key) => resources[key] > 0 && ` · ${short(taken[key])} of ${short(resources[key])} ${name} taken`;
  return html("div", "node",
    html("span", toneOf(node.state), "● "), html("b", "", node.hostname),
    html("span", "faint", node.state === "alive" ? [promised("CPUs", "cpus"), promised("GPUs", "gpus")] : ` ${node.state}`),
    html("div", "meters",
      load && meter("CPU", since("busy_ticks") / Math.max(1, since("all_ticks"))),
      load && meter("memory", load.used_memory / load.all_memory),
      store && meter("store", store.in_memory / Math.max(1, store.capacity), `${short(store.bytes / 2 ** 20)} MiB`)));
}

function drawNodes(cluster, earlier) {
  const before = new Map(earlier?.nodes.map((node) => [`${node.hostname} ${node.pid}`, node]));
  const nodes = [...(cluster?.nodes ?? [])].sort((a, b) =>
    (a.state === "alive") - (b.state === "alive") || a.hostname.localeCompare(b.hostname, "en", { numeric: true }));
  const drawn = nodes.slice(0, MOST_NODES).map((node) => drawNode(node, before.get(`${node.hostname} ${node.pid}`)));
  return nodes.length > MOST_NODES ? [...drawn, html("p", "faint", `and ${nodes.length - MOST_NODES} more`)] : drawn;
}

const drawWaiting = (cluster) => table((cluster?.waiting ?? []).map((one) => [one.name, one.waits_for]));

/** A run's events reach back further than its cluster. */
function drawRestarts({ cluster, run }) {
  const rows = run
    ? run.events.filter(({ kind }) => kind === "death" || MARKED_EVENTS.includes(kind)).map((event) => [
      html("span", "faint", new Date(event.time * 1000).toLocaleString("sv")), `step ${event.step ?? "?"}`, describeEvent(event)])
    : (cluster?.restarts ?? []).map((one) => [html("span", "faint", `${duration(Math.ceil(one.seconds_ago))} ago`), one.cause]);
  return table(rows.slice(-200).reverse());
}

function drawLogLine({ time, source, stream, text }) {
  return html("div", "",
    time && html("span", "faint", `${time.slice(11, 19)} `), html("span", "c0", `${source} `),
    html("span", stream === "event" ? "warn" : "", text));
}
