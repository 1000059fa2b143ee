// Teaching a route and naming places.

import { $, setText, toast } from "../dom.js";
import { order } from "../link.js";
import { modeOf, state } from "../state.js";

function onName(form, submit) {
  const input = form.querySelector("input");
  form.onsubmit = async (event) => {
    event.preventDefault();
    const name = input.value.trim();
    document.activeElement.blur(); // hands the keys back to driving
    if ((await submit(state.watched, name)) && input.value.trim() === name) form.reset();
  };
}

onName($("teach"), (robot, route) => order(robot, { order: "teach", route }));

onName($("mark"), async (robot, place) => {
  const point = robot.live?.insight.pose;
  const marked = await order(robot, { order: "mark", place });
  if (marked) toast(`This place is now ${place}.`, "good", 3);
  if (marked && point) robot.marks.push({ place, point });
  return marked;
});

$("finish").onclick = () => order(state.watched, { order: "stop" });

export function showTeach(robot) {
  const teaching = modeOf(robot) === "teaching";
  $("teach").hidden = teaching;
  $("finish").hidden = !teaching;
  setText($("lesson"), teaching ? "Mark the start, drive, mark the end" : "");
}
