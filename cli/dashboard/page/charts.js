// A run's curves, from metrics.jsonl and events.jsonl.

const PLOT = { height: 170, left: 46, right: 12, top: 8, bottom: 20 };
const MARKED_EVENTS = ["restart", "rollback", "resume", "node_lost"];

const pointsOf = (rows, name) =>
  rows.filter((row) => Number.isFinite(row.step) && Number.isFinite(row[name])).map((row) => [row.step, row[name]]);

/** About four round numbers that span the range. */
function ticksFor(low, high, leastStep = 0) {
  const rough = Math.max((high - low || Math.abs(high) || 1) / 4, leastStep);
  const unit = 10 ** Math.floor(Math.log10(rough));
  const step = unit * [1, 2, 5, 10].find((times) => times * unit >= rough * 0.999);
  const first = Math.floor(low / step);
  const count = Math.max(1, Math.ceil(high / step - 1e-9) - first);
  return Array.from({ length: count + 1 }, (_, index) => (first + index) * step);
}

function legend(entries) {
  return html("div", "legend", entries.map(([tone, text]) => html("span", "", html("i", tone), text)));
}

/** Axes that hold `points`, with restarts marked, around what `draw` makes of a scale. */
function plot(width, points, marks, label, draw) {
  const range = (axis) => [Math.min, Math.max].map((pick) => points.reduce((best, point) => pick(best, point[axis]), points[0][axis]));
  const last = Math.max(range(0)[1], 1);
  const ys = ticksFor(...range(1));
  const bottom = PLOT.height - PLOT.bottom;
  const x = (step) => PLOT.left + (Math.min(step, last) / last) * (width - PLOT.left - PLOT.right);
  const y = (value) => bottom - ((value - ys[0]) / (ys.at(-1) - ys[0])) * (bottom - PLOT.top);
  return svg("svg", { width, height: PLOT.height, role: "img" },
    ys.map((value) => [
      svg("line", { class: "grid", x1: PLOT.left, x2: x(last), y1: y(value), y2: y(value) }),
      svg("text", { class: "faint", x: PLOT.left - 6, y: y(value) + 4, "text-anchor": "end" }, label(value))]),
    ticksFor(0, last, 1).filter((step) => step <= last).map((step) =>
      svg("text", { class: "faint", x: x(step), y: PLOT.height - 5, "text-anchor": "middle" }, short(step))),
    draw((all) => all.map(([step, value]) => `${x(step).toFixed(1)},${y(value).toFixed(1)}`).join(" ")),
    [...marks].map(([step, events]) => svg("g", { class: "restart bad" },
      svg("title", {}, [`Step ${step}`, ...events.slice(0, 8).map(describeEvent)].join("\n")),
      svg("line", { class: "mark", x1: x(step), x2: x(step), y1: PLOT.top, y2: bottom }),
      svg("path", { class: "fill", d: `M${x(step) - 5} 0h10l-5 8z` }))));
}

const describeEvent = ({ kind, actor, node, text }) => {
  const who = actor || node;
  return who && !text?.includes(who) ? `${kind} of ${who}${text ? `: ${text}` : ""}` : text || kind;
};

const marksOf = (run) =>
  grouped(run.events.filter((event) => MARKED_EVENTS.includes(event.kind) && Number.isFinite(event.step)), (event) => event.step);

function drawCurves(run, names, width) {
  const curves = names.map((name) => ({ name, points: pointsOf(run?.metrics ?? [], name) })).filter(({ points }) => points.length > 0);
  if (curves.length === 0) return [];
  const marks = marksOf(run);
  return [
    plot(width, curves.flatMap(({ points }) => points), marks, short, (scale) =>
      // A lone point would make no line.
      curves.map(({ points }, index) => svg("polyline", { class: `stroke c${index}`, "stroke-linecap": "round", points: scale([points[0], ...points]) }))),
    legend([...curves.map(({ name }, index) => [`c${index}`, name]), ...(marks.size > 0 ? [["bad", "restart"]] : [])]),
  ];
}

const phasesIn = (row) => Object.keys(row).filter((name) => name.startsWith("time_") && Number.isFinite(row[name]));
const timeOf = (row) => sum(phasesIn(row).map((name) => row[name]));
/** Step 0 only starts up. */
const timedSteps = (run) => (run?.metrics ?? []).filter((row) => row.step > 0 && timeOf(row) > 0);

/** Stacked bars, each the mean of a stretch of steps. */
function drawPhases(run, width) {
  const rows = timedSteps(run);
  if (rows.length === 0) return [];
  const meanOf = (some, name) => sum(some.map((row) => Number(row[name]) || 0)) / some.length;
  const names = [...new Set(rows.flatMap(phasesIn))].sort((a, b) => meanOf(rows, b) - meanOf(rows, a));
  const length = Math.ceil(rows.length / 40);
  const bars = [];
  for (let at = 0; at < rows.length; at += length) {
    const some = rows.slice(at, at + length);
    const [from, to] = [at > 0 ? rows[at - 1].step : 0, some.at(-1).step];
    let top = 0;
    names.forEach((name, index) => {
      const [low, left] = [top, from + 0.12 * (to - from)];
      top += meanOf(some, name);
      bars.push({ index, corners: [[left, low], [to, low], [to, top], [left, top]] });
    });
  }
  const whole = sum(names.map((name) => meanOf(rows, name)));
  return [
    plot(width, bars.flatMap((bar) => bar.corners), marksOf(run), (seconds) => `${short(seconds)} s`, (scale) =>
      bars.map(({ index, corners }) => svg("polygon", { class: `fill c${index % 6}`, points: scale(corners) }))),
    legend(names.map((name, index) => [`c${index % 6}`, `${name.slice(5)} ${percent(meanOf(rows, name) / whole)}`])),
  ];
}
