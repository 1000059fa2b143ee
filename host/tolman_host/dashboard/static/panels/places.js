// Sending the robot to a place, telling it where it is, and patrols.

import { $, button, element, fill, swatch, toast } from "../dom.js";
import { labelColour } from "../views/colours.js";
import { order } from "../link.js";
import { state } from "../state.js";

let round = [];
addEventListener("hashchange", () => setRound([]));

function setRound(goals) {
  round = goals;
  $("round").hidden = round.length === 0;
  const chip = (goal, index) =>
    button(goal, `Take ${goal} out of the patrol`, () => setRound(round.filter((_, other) => other !== index)));
  $("round-stops").replaceChildren(...round.map((goal, index) => element("li", {}, chip(goal, index))));
}

$("round").onsubmit = async (event) => {
  event.preventDefault();
  const visits = round.map((goal) => ({ goal, wait: $("round-wait").valueAsNumber }));
  const laps = $("round-laps").valueAsNumber || null;
  if (await order(state.watched, { order: "errand", visits, laps })) setRound([]);
};

async function locate(place) {
  const robot = state.watched;
  if (await order(robot, { order: "locate", place })) toast(`${robot.name} knows it is at ${place}.`, "good", 3);
}

function row(goal, isPlace) {
  return element(
    "li",
    {},
    !isPlace && swatch(labelColour(goal)),
    element("span", { className: "name" }, goal),
    isPlace && button("It is here", `Tell the robot that it is at ${goal}`, () => locate(goal), "quiet"),
    button("+ Patrol", `Add ${goal} to a patrol`, () => setRound([...round, goal]), "quiet"),
    button("Go", `Go to ${goal}`, () => order(state.watched, { order: "go", goal }), "go"),
  );
}

export function showPlaces(robot) {
  const { places = [], labels = [] } = robot.sheet?.network ?? {};
  fill($("places"), [places, labels], () => [
    ...places.map((place) => row(place, true)),
    ...labels.map((label) => row(label, false)),
  ]);
}
