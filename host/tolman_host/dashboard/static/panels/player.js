// Play, pause and seek, when the page shows a recording.

import { $, setText } from "../dom.js";
import { ask } from "../link.js";
import { state } from "../state.js";

const clock = (seconds) => `${Math.floor(seconds / 60)}:${(seconds % 60).toFixed(1).padStart(4, "0")}`;
const cue = (position, playing) => ask({ ask: "cue", position, speed: playing ? Number($("pace").value) : 0 });

$("play").onclick = () => {
  const { position, length, speed } = state.replay;
  cue(position < length ? position : 0, speed === 0);
};
$("position").oninput = () => cue($("position").valueAsNumber, false);
$("pace").onchange = () => cue(state.replay.position, state.replay.speed > 0);

export function showPlayer() {
  $("player").hidden = !state.replay;
  if (!state.replay) return;
  const { position, length, speed } = state.replay;
  setText($("play"), speed ? "Pause" : "Play");
  setText($("clock"), `${clock(position)} / ${clock(length)}`);
  $("position").max = length;
  if (!$("position").matches(":active")) $("position").value = position;
}
