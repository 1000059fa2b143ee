// Play, pause, seek and jump to an incident, when the page shows a recording.

import { $, button, element, fill, setText } from "../dom.js";
import { ask } from "../link.js";
import { state } from "../state.js";
import { stopwatch, timeOfDay } from "../times.js";
import { sentence } from "../words.js";

const cue = (position, playing) => ask({ ask: "cue", position, playing, speed: Number($("pace").value) });

let shownPace = null;

$("play").onclick = () => {
  const { position, length, speed } = state.replay;
  cue(position < length ? position : 0, speed === 0);
};
$("position").oninput = () => cue($("position").valueAsNumber, false);
$("pace").onchange = () => cue(state.replay.position, state.replay.speed > 0);

function incidentRow({ position, text }) {
  return element(
    "li",
    {},
    element("time", {}, stopwatch(position)),
    element("span", { className: "name" }, sentence(text)),
    button("Jump", `Jump to ${text}`, () => cue(position, false), "go"),
  );
}

function tick({ position, text }, length) {
  const node = button("", sentence(text), () => cue(position, false));
  node.style.left = `${(100 * position) / length}%`;
  return node;
}

export function showPlayer() {
  $("player").hidden = $("incidents-card").hidden = !state.replay;
  if (!state.replay) return;
  const { position, length, speed, pace, wall } = state.replay;
  const { incidents = [], problem = "" } = state.reel ?? {};
  const day = wall && `${new Date(1000 * wall).toLocaleDateString([], { dateStyle: "medium" })} ${timeOfDay(1000 * wall, true)} · `;
  setText($("play"), speed ? "Pause" : "Play");
  setText($("clock"), `${day || ""}${stopwatch(position)} / ${stopwatch(length)}`);
  setText($("damage"), problem && `${sentence(problem)}.`);
  if (pace !== shownPace) $("pace").value = shownPace = pace;
  $("position").max = length;
  if (!$("position").matches(":active")) $("position").value = position;
  fill($("incidents"), incidents, () => incidents.map(incidentRow));
  fill($("ticks"), [incidents, length], () => incidents.map((each) => tick(each, length)));
}
