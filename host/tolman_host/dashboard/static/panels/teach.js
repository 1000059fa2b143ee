// Teaching a route and naming places. Every control keeps its place throughout, and is only greyed.

import { $, setText } from "../dom.js";
import { order } from "../link.js";
import { reportOf, state } from "../state.js";
import { toast } from "../toasts.js";

const routeName = $("teach").querySelector("input");

function onName(form, submit) {
  const input = form.querySelector("input");
  form.onsubmit = (event) => {
    event.preventDefault();
    document.activeElement.blur(); // hands the keys back to driving
    submit(state.watched, input.value.trim());
  };
}

onName($("teach"), (robot, route) => {
  const teach = (replace) => order(robot, { order: "teach", route, replace });
  if (!robot.sheet?.network.routes.some(({ name }) => name === route)) teach(false);
  else toast(`There is already a route ${route}. Choose another name, or replace it.`, "warn", ["Replace", () => teach(true)]);
});

onName($("mark"), async (robot, place) => {
  const marked = await order(robot, { order: "mark", place }, `This place is now ${place}.`);
  if (marked && $("mark").querySelector("input").value.trim() === place) $("mark").reset();
});

$("finish").onclick = async () => {
  const ended = await order(state.watched, { order: "stop" });
  if (ended?.taught) toast(`The route ${ended.taught} is saved.`, "good");
};

function nextStep({ lesson, marked, mode }) {
  if (!lesson) return "Name a route, start, and drive it once";
  if (mode === "estopped") return "Still open: release to go on, or finish";
  if (/ stretch \d+$/.test(lesson)) return "Drive until well back on the route";
  return marked.length ? "Drive on, mark the end, then finish" : "Mark the start, then drive";
}

export function showTeach(robot) {
  const report = reportOf(robot);
  const open = Boolean(robot.summary?.report?.lesson);
  if (open || routeName.disabled) routeName.value = robot.summary?.report?.lesson ?? "";
  routeName.disabled = $("start").disabled = open;
  $("finish").disabled = !open;
  $("tabs").querySelector("[data-tab=teach]").dataset.count = open ? "open" : "";
  setText($("lesson"), report ? nextStep(report) : "");
}
