// Asks `rlrun dashboard` for news, and keeps the page current.

const INTERVAL_MS = 1000;
/** Rates are means over this many intervals. */
const RATE_INTERVALS = 5;
const MOST_LOG_LINES = 2000;
const token = new URLSearchParams(location.search).get("token");
const recent = [];
let log = { actor: "", from: null };

async function ask(path, body) {
  const options = body ? { method: "POST", body: JSON.stringify(body) } : {};
  const reply = await fetch(path, { ...options, headers: { Authorization: `Bearer ${token}` } });
  if (!reply.ok) throw new Error(await reply.text());
  return reply;
}

function showProblem(text) {
  byId("problem").textContent = text;
  byId("problem").hidden = !text;
}

function showCondition(tone, text) {
  byId("condition").className = `pill ${tone}`;
  byId("condition").textContent = text;
}

function draw() {
  const state = recent.at(-1);
  const { cluster, run } = state;
  document.title = `${state.title} · rlrun`;
  byId("title").textContent = state.title;
  byId("timeline").hidden = !cluster;
  document.body.classList.toggle("folder", !cluster);
  showCondition(...(cluster ? ["good", "live"] : state.problem ? ["bad", "not answering"] : ["faint", "from its folder"]));
  const unread = run?.unread > 0 && `Lines of the run's files that are left out, since they are not JSON objects: ${run.unread}.`;
  showProblem([state.problem, run?.problem, unread].filter(Boolean).join(" "));
  byId("figures").replaceChildren(...drawFigures(state));
  panel("nodes", () => drawNodes(cluster, recent.length > 1 ? recent[0].cluster : null));
  panel("graph", (width) => drawGraph(state, width));
  panel("reward", (width) => drawCurves(run, ["reward_mean", "eval_accuracy"], width));
  panel("loss", (width) => drawCurves(run, ["loss", "eval_loss", "kl", "value_loss"], width));
  panel("trials", (width) => drawTrials(run?.search, width));
  panel("ranking", () => drawRanking(run?.search));
  panel("phases", (width) => drawPhases(run, width));
  panel("waiting", () => drawWaiting(cluster));
  panel("restarts", () => drawRestarts(state));
}

async function refreshState() {
  const state = { ...(await (await ask("/state")).json()), at: performance.now() / 1000 };
  if (recent.length > RATE_INTERVALS) recent.shift();
  if (state.cluster) addRates(state.cluster, recent[0]?.cluster, state.at - recent[0]?.at);
  recent.push(state);
  draw();
}

async function refreshLog() {
  const asked = log;
  const { lines, next } = await (await ask("/logs", { actor: asked.actor, from: asked.from })).json();
  const shown = JSON.stringify(lines);
  // A folder's lines all come again each time.
  if (asked !== log || (next === null && shown === asked.shown)) return;
  const place = byId("log");
  const wasAtEnd = place.scrollTop + place.clientHeight >= place.scrollHeight - 20;
  if (asked.from === null) place.replaceChildren();
  place.append(...lines.slice(-MOST_LOG_LINES).map(drawLogLine));
  while (place.childElementCount > MOST_LOG_LINES) place.firstChild.remove();
  if (wasAtEnd || asked.from === null) place.scrollTop = place.scrollHeight;
  log = { actor: asked.actor, from: next, shown };
}

async function saveTimeline() {
  const address = URL.createObjectURL(await (await ask("/timeline")).blob());
  filled(html("a"), { href: address, download: "timeline.json" }, []).click();
  URL.revokeObjectURL(address);
}

async function refresh() {
  try {
    if (!document.hidden || recent.length === 0) await Promise.all([refreshState().then(refreshSamples), refreshLog()]);
  } catch (error) {
    showCondition("bad", "not answering");
    showProblem(`rlrun dashboard gives no news: ${error.message}`);
  }
  setTimeout(refresh, INTERVAL_MS);
}

byId("filter").addEventListener("input", ({ target }) => (log = { actor: target.value.trim(), from: null }));
byId("timeline").addEventListener("click", () => saveTimeline().catch((error) => showProblem(error.message)));
addEventListener("resize", () => recent.length > 0 && draw());
refresh();
