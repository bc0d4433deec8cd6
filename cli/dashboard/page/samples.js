// What the model has said: one prompt's group side by side, and that prompt over the steps.

/** What the reader has chosen. Until there is a choice, the view follows the newest step. */
let chosen = {};
let samples = { files: [] };
let promptHistory = null;

const rewardText = (reward) => (Number.isFinite(reward) ? `${+reward.toPrecision(3)}` : "none");
const fileLabel = ({ step, evaluation }) => `${evaluation ? "evaluation" : "step"} ${step}`;
const meanReward = (group) => sum(group.episodes.map((episode) => episode.reward ?? NaN)) / group.episodes.length;
/** Control characters get their visible signs, so that an escape sequence shows as what it is. */
const visible = (text) => text.replace(/[\0-\x08\x0b-\x1f]/g, (each) => String.fromCharCode(0x2400 + each.charCodeAt(0)));

function bubble(role, text, classes = "") {
  return html("div", `bubble ${classes}`, html("span", "role", role), text ? visible(text) : html("i", "faint", "nothing"));
}

function drawTurn(turn) {
  if ("reply" in turn) return bubble("policy", turn.reply, "policy");
  const textOf = (value) => (typeof value === "string" ? value : value ? JSON.stringify(value) : "");
  return [
    turn.starts_over && html("div", "faint", "The history starts over."),
    turn.messages.map(({ role, content, tool_calls }) => bubble(role, textOf(content) + textOf(tool_calls))),
  ];
}

const openingOf = (episode) => JSON.stringify(episode.turns[0]?.messages);

function drawEpisode(episode, group, heading) {
  const lead = heading ? 0 : episode.advantage ?? episode.reward - meanReward(group);
  const figures = Object.entries(episode.figures).filter(([name, value]) => name !== "retries" || value > 0);
  return html("article", `episode ${lead > 1e-9 ? "above" : lead < -1e-9 ? "below" : ""}`,
    heading,
    html("div", "facts",
      html("b", "", `reward ${rewardText(episode.reward)}`),
      Number.isFinite(episode.advantage) && html("span", "", `advantage ${episode.advantage > 0 ? "+" : ""}${rewardText(episode.advantage)}`),
      html("span", "faint", `${episode.length} token${episode.length === 1 ? "" : "s"}`),
      episode.truncated && html("span", "warn", "truncated")),
    html("div", "turns", episode.turns.slice(openingOf(episode) === openingOf(group.episodes[0]) ? 1 : 0).map(drawTurn)),
    html("div", "facts faint", figures.map(([name, value]) => html("span", "", `${name.replace(/^reward\//, "")} ${rewardText(value)}`))));
}

const byReward = (group) => group.episodes.toSorted((a, b) => (b.reward ?? -Infinity) - (a.reward ?? -Infinity));

/** Shows each step's median episode, which a lucky or an unlucky one cannot sway. */
function drawHistory(groups) {
  return groups.map((group) =>
    drawEpisode(byReward(group)[group.episodes.length >> 1], group,
      html("h3", "", fileLabel(group), html("span", "faint", ` mean ${rewardText(meanReward(group))} of ${group.episodes.length}`))));
}

function drawSamples() {
  const { files, file, prompts, index, group } = samples;
  byId("samples").hidden = !group;
  if (!group) return;
  const steps = byId("sample-step");
  if (document.activeElement !== steps) {
    steps.replaceChildren(new Option(`newest (${fileLabel(file)})`, ""), ...files.toReversed().map((each) =>
      new Option(fileLabel(each) + (each.thinned ? ", thinned" : ""), JSON.stringify({ step: each.step, evaluation: each.evaluation }))));
    if ("step" in chosen) steps.options[0].text = "newest";
    steps.value = "step" in chosen ? JSON.stringify({ step: file.step, evaluation: file.evaluation }) : "";
  }
  byId("sample-history").textContent = promptHistory ? "Show the group" : "Show this prompt over the steps";
  const hasSeveral = new Set(prompts.map(({ env }) => env)).size > 1;
  byId("prompts").replaceChildren(...prompts.map(({ env, prompt, reward, dropped }, at) =>
    filled(html("button", at === index ? "chosen" : ""), { value: at }, [
      html("b", dropped ? "faint" : "", rewardText(reward)), hasSeveral && html("span", "faint", env), html("span", "", visible(prompt))])));
  byId("group").replaceChildren(
    html("div", "facts faint", html("span", "", group.env), html("span", "", `prompt ${group.prompt_id}`),
      group.dropped && html("span", "warn", `dropped: ${group.dropped}`),
      promptHistory && html("span", "", "the median episode of each step")),
    html("div", "turns", group.episodes[0].turns.slice(0, 1).map(drawTurn), group.answer !== "" && bubble("answer", group.answer)),
    html("div", "episodes", promptHistory ? drawHistory(promptHistory) : byReward(group).map((episode) => drawEpisode(episode, group))));
}

async function loadSamples(choice) {
  chosen = choice;
  const answer = await (await ask("/samples", choice)).json();
  const history = choice.over_steps && answer.group && (await (await ask("/samples", { history: answer.group.prompt_id })).json()).history;
  if (chosen !== choice) return;
  [samples, promptHistory] = [answer, history || null];
  drawSamples();
}

let samplesSeen = { step: null, at: -Infinity };

/** Follows a running run, but not so fast that nothing can be read. */
async function refreshSamples() {
  const step = recent.at(-1)?.run?.metrics.at(-1)?.step;
  if (step === samplesSeen.step || performance.now() < samplesSeen.at + 5000 || promptHistory) return;
  samplesSeen = { step, at: performance.now() };
  if (!("step" in chosen)) return loadSamples(chosen);
  samples.files = (await (await ask("/samples", chosen)).json()).files;
  if (document.activeElement !== byId("sample-step") && !getSelection().toString()) drawSamples();
}

const choose = (choice) => loadSamples(choice).catch((error) => showProblem(error.message));
const shownFile = () => ({ step: samples.file.step, evaluation: samples.file.evaluation });
byId("sample-step").addEventListener("change", ({ target }) => choose(JSON.parse(target.value || "{}")));
byId("sample-history").addEventListener("click", () => choose({ ...shownFile(), index: samples.index, over_steps: !promptHistory }));
byId("prompts").addEventListener("click", ({ target }) => {
  const button = target.closest("button");
  if (button) choose({ ...shownFile(), index: Number(button.value), over_steps: Boolean(promptHistory) });
});
