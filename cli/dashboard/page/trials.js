// The trials of `rlrun tune`, from its search.json.

/** Each trial that has a result, with all of them; the best first. */
function rankedTrials(search) {
  const sign = search.goal === "max" ? 1 : -1;
  const merits = ({ last }) => [last.value !== null, last.is_last, last.is_last ? 0 : last.step, sign * last.value];
  return [...grouped(search.results, (result) => result.trial)]
    .map(([number, results]) => ({ number, results, last: results.at(-1) }))
    .sort((one, other) => merits(other).map((merit, index) => merit - merits(one)[index]).find(Boolean) ?? 0);
}

const stateOfTrial = ({ value, is_last, goes_on }) => (value === null ? "failed" : is_last ? "finished" : goes_on ? "running" : "stopped");
const TRIAL_TONES = { finished: "c0", running: "c1", stopped: "faint" };

function drawTrials(search, width) {
  const curves = (search ? rankedTrials(search) : [])
    .map((trial) => ({ ...trial, points: pointsOf(trial.results, "value") }))
    .filter(({ points }) => points.length > 0);
  if (curves.length === 0) return [];
  return [
    plot(width, curves.flatMap(({ points }) => points), [], short, (scale) =>
      curves.reverse().map(({ number, last, points }) => svg("g", { class: `trial ${TRIAL_TONES[stateOfTrial(last)] ?? "bad"}` },
        svg("title", {}, `Trial ${number}`),
        svg("polyline", { class: "stroke", points: scale(points) }),
        points.map((point) => scale([point]).split(",")).map(([cx, cy]) => svg("circle", { class: "fill", cx, cy, r: 3 }))))),
    legend(Object.entries(TRIAL_TONES).map(([state, tone]) => [tone, state])),
  ];
}

function drawRanking(search) {
  if (!search) return [];
  const keys = Object.keys(search.trials[0]);
  return table([["trial", "state", "step", search.metric, ...keys], ...rankedTrials(search).map(({ number, last }) =>
    [number, stateOfTrial(last), last.step, last.value === null ? "" : short(last.value), ...keys.map((key) => search.trials[number][key])].map(String))]);
}
