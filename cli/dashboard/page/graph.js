// The actor graph: a box for each role, below those that call it.

const BOX = { width: 200, head: 28, row: 17, gap: 12, below: 74, members: 6 };
const roleOf = (name) => name.replace(/\/\d+$/, "");
const toneOf = (state) => ({ alive: "good", ended: "faint", dead: "bad", lost: "bad" })[state] ?? "warn";

/**
 * Gives each actor `busy`, the share of its time in calls, and each of its tallies a `rate`.
 * They count from `earlier`, the cluster `elapsed` seconds ago, or else from the actor's start.
 */
function addRates(cluster, earlier, elapsed) {
  const keyOf = (actor) => `${actor.name} ${actor.incarnation} ${actor.pid}`;
  const tallyKey = (tally) => `${tally.caller} ${tally.method}`;
  const timeIn = (actor) => sum([...actor.calls, ...actor.running].map((one) => one.seconds));
  const answered = (of) => (of ? [...of.actors, ...of.workers].filter((actor) => actor.calls) : []);
  const before = new Map(answered(earlier).map((actor) => [keyOf(actor), actor]));
  for (const actor of answered(cluster)) {
    const old = before.get(keyOf(actor));
    const span = Math.max(old ? elapsed : actor.age, 0.001);
    const counts = new Map(old?.calls.map((tally) => [tallyKey(tally), tally.count]));
    for (const tally of actor.calls) tally.rate = Math.max(0, tally.count - (counts.get(tallyKey(tally)) ?? 0)) / span;
    actor.busy = Math.min(1, Math.max(0, timeIn(actor) - (old ? timeIn(old) : 0)) / span);
  }
}

function membersOf({ cluster, run }) {
  if (cluster) {
    const drivers = cluster.drivers.map((one) => ({ name: one.name, node: one.host, state: "alive", isDriver: true }));
    return [...drivers, ...cluster.actors, ...cluster.workers];
  }
  const starts = (run?.events ?? []).filter(({ kind, actor }) => actor && (kind === "start" || kind === "restart"));
  return [...grouped(starts, (event) => String(event.actor))].map(([name, events]) => ({
    name,
    node: String(events.at(-1).node),
    state: "ended",
    incarnation: events.filter((event) => event.kind === "restart").length,
  }));
}

/** From role to role, each with its methods, the busiest first. */
function edgesOf(roles) {
  const tallies = [...roles].flatMap(([to, members]) =>
    members.flatMap((one) => one.calls ?? []).map((tally) => ({ ...tally, from: roleOf(tally.caller), to })));
  const known = tallies.filter(({ from }) => roles.has(from));
  return [...grouped(known, ({ from, to }) => JSON.stringify([from, to])).values()].map((all) => ({
    from: all[0].from,
    to: all[0].to,
    methods: [...grouped(all, (tally) => tally.method)]
      .map(([name, same]) => ({ name, rate: sum(same.map((tally) => tally.rate)) }))
      .sort((a, b) => b.rate - a.rate),
  }));
}

/** Each role's box. One that is called lies below its callers, unless they form a circle. */
function layOut(roles, edges, width) {
  const callers = grouped(edges, (edge) => edge.to);
  const depths = new Map();
  const depthOf = (role) => {
    if (depths.has(role)) return depths.get(role);
    depths.set(role, 0);
    const above = (callers.get(role) ?? []).map((edge) => depthOf(edge.from));
    depths.set(role, roles.get(role)[0].isDriver ? 0 : 1 + Math.max(0, ...above));
    return depths.get(role);
  };
  const across = Math.max(1, Math.floor((width + BOX.gap) / (BOX.width + BOX.gap)));
  const boxes = new Map();
  let y = 1;
  for (const [, layer] of [...grouped(roles.keys(), depthOf)].sort((a, b) => a[0] - b[0])) {
    while (layer.length > 0) {
      const row = layer.splice(0, across);
      const heights = row.map((role) => BOX.head + 6 + BOX.row * Math.min(roles.get(role).length, BOX.members));
      row.forEach((role, at) => boxes.set(role, { x: ((at + 0.5) * width) / row.length, y, height: heights[at] }));
      y += Math.max(...heights) + (edges.length > 0 ? BOX.below : BOX.gap);
    }
  }
  return boxes;
}

function drawMember(member, y) {
  const about = [`${member.name} is ${member.state}`, member.class, member.waits_for, member.last_death];
  const note = member.busy !== undefined ? `${percent(member.busy)} busy` : member.state === "alive" ? "" : member.state;
  const rank = member.name.slice(roleOf(member.name).length + 1);
  const restarts = member.incarnation > 0 ? ` ↻${member.incarnation}` : "";
  return svg("g", {},
    svg("title", {}, about.filter(Boolean).join("\n")),
    svg("circle", { class: `fill ${toneOf(member.state)}`, cx: 14, cy: y - 4, r: 4 }),
    svg("text", { x: 24, y }, clipped(`${rank && rank + " · "}${member.node || "no node"}`, 15) + restarts),
    svg("text", { class: "faint", x: BOX.width - 10, y, "text-anchor": "end" }, note));
}

function drawRole(role, members, { x, y, height }) {
  // Those in trouble come first where there is no room for all.
  const isTrouble = (member) => Number(member.state !== "alive");
  const shown = members.length <= BOX.members ? members
    : [...members].sort((a, b) => isTrouble(b) - isTrouble(a)).slice(0, BOX.members - 1);
  const rowAt = (index) => BOX.head + BOX.row * index + 10;
  return svg("g", { transform: `translate(${x - BOX.width / 2} ${y})` },
    svg("rect", { class: "box", width: BOX.width, height, rx: 7 }),
    svg("text", { class: "name", x: 10, y: 19 }, svg("title", {}, role), clipped(role, 21)),
    shown.map((member, index) => drawMember(member, rowAt(index))),
    shown.length < members.length &&
      svg("text", { class: "faint", x: 24, y: rowAt(shown.length) }, `and ${members.length - shown.length} more`));
}

function drawEdge({ from, to, methods }, boxes) {
  const [a, b] = [boxes.get(from), boxes.get(to)];
  const [start, end] = [a.y + a.height, b.y - 6];
  const rate = sum(methods.map((method) => method.rate));
  const lines = methods.map((method) => `${clipped(method.name, 20)} ${short(method.rate)}/s`);
  // Labels stand at the arrow's head, on the side away from the line.
  const x = b.x + (a.x > b.x ? -8 : 8);
  return svg("g", { class: `edge ${rate > 0 ? "c0" : "c5"}` },
    svg("title", {}, [`${from} calls ${to}`, ...lines].join("\n")),
    svg("path", { class: "stroke", d: `M${a.x} ${start}C${a.x} ${start + 45} ${b.x} ${end - 55} ${b.x} ${end}` }),
    svg("path", { class: "fill", d: `M${b.x} ${b.y}l-4 -8h8z` }),
    lines.slice(0, 2).reverse().map((line, index) =>
      svg("text", { class: "over", x, y: end - 4 - 13 * index, "text-anchor": a.x > b.x ? "end" : "start" }, line)));
}

function drawGraph(state, width) {
  const roles = grouped(membersOf(state), (member) => roleOf(member.name));
  if (roles.size === 0) return state.cluster ? [html("p", "faint", "No driver is running.")] : [];
  const edges = edgesOf(roles);
  const boxes = layOut(roles, edges, width);
  const height = [...boxes.values()].reduce((most, box) => Math.max(most, box.y + box.height), 0) + 2;
  return [svg("svg", { width, height, role: "img", "aria-label": "Actors and their calls" },
    edges.map((edge) => drawEdge(edge, boxes)),
    [...roles].map(([role, members]) => drawRole(role, members, boxes.get(role))))];
}
