// What was tapped on the floor, and what can be done with it. A tap alone never moves the robot.

import { chartOf, spotNear, thingNear } from "../chart.js";
import { $, button, element, fill, setText } from "../dom.js";
import { count, named } from "../errands.js";
import { ask, edit, order } from "../link.js";
import { reportOf, state } from "../state.js";
import { chooseTab } from "../tabs.js";
import { listed, metres, sentence } from "../words.js";
import { closureInWords, confirmJoin, rejectJoin, removeJoin, reopen } from "./joins.js";
import { locate } from "./whereabouts.js";

export let choice = null;
let chosenOn = null; // the chart; the floor's frame may shift with each new one

const goalOf = ({ place, route, along }) => place ?? `${route}@${along}`;

export async function choose(thing) {
  [choice, chosenOn] = [thing, state.watched && chartOf(state.watched)];
  dispatchEvent(new Event("redraw"));
  if (thing) requestAnimationFrame(() => $("floor-card").scrollIntoView({ block: "nearest" }));
  if (!["place", "spot"].includes(thing?.kind) || thing.answered || chosenOn.sketch) return;
  const { way, reason } = await ask({ ask: "command", robot: state.watched.name, do: { order: "preview", goal: goalOf(thing) } });
  if (choice === thing) choose({ ...thing, answered: true, way, reason });
}

export function tap(point, reach) {
  const chart = chartOf(state.watched);
  if (!chart || state.replay || reportOf(state.watched)?.lesson) return;
  if (choice?.kind !== "stretch") return choose(thingNear(chart, point, reach));
  const end = spotNear(chart.lines.filter(({ name }) => name === choice.route), point, reach);
  if (end) choose({ ...choice, to: end.along });
}

function act(text, action, className = "", label = text) {
  return button(text, label, async () => (await action()) !== null && choose(null), className);
}

function goalBar(thing) {
  const { place, route, along, way, reason, junction, advice } = thing;
  const name = place ?? named(goalOf(thing));
  return [
    name,
    sentence(listed(way ? `${metres(way.length)} from here` : reason, advice)),
    place && act("It is here", () => locate(place), "quiet"),
    !place && button("Close…", "Close a stretch from here", () => choose({ kind: "stretch", route, along, at: thing.at }), "quiet"),
    !place && button("Teach again…", "Teach a stretch again from here", () => choose({ ...thing, kind: "reteach" }), "quiet"),
    junction && act("Remove join", () => removeJoin(junction), "quiet"),
    act("Go", () => order(state.watched, { order: "go", goal: goalOf(thing) }), "primary", "Go there"),
  ];
}

function stretchBar({ route, along, to }) {
  const cancel = act("Cancel", () => {}, "quiet");
  if (to === undefined) return ["Close a stretch", `Tap its other end on ${route}`, cancel];
  const [start, end] = [Math.min(along, to), Math.max(along, to)];
  const close = (minutes) => () => edit({ order: "close", route, start, end, minutes }, "The stretch is closed.");
  return [`Close ${metres(end - start)}`, `of ${route}`, cancel, act("For an hour", close(60)), act("For good", close(null))];
}

// The lesson starts where the robot stands, so it is sent to the spot first.
function reteachBar(thing) {
  const start = async () => (await order(state.watched, { order: "reteach", route: thing.route })) && chooseTab("teach");
  return [
    `Teach a stretch of ${thing.route} again`,
    "Send the robot here, then start.",
    act("Cancel", () => {}, "quiet"),
    button("Go", "Go to the start of the stretch", () => order(state.watched, { order: "go", goal: goalOf(thing) })),
    act("Start", start, "primary", "Start teaching the stretch"),
  ];
}

const BARS = {
  reteach: reteachBar,
  place: goalBar,
  spot: goalBar,
  stretch: stretchBar,
  closure: ({ closure }) => [...closureInWords(closure), act("Reopen", () => reopen(closure))],
  proposal: ({ proposal }) => [
    "Do the yellow walls line up?",
    sentence(proposal.text),
    act("Reject", () => rejectJoin(proposal)),
    act("Confirm", () => confirmJoin(proposal), "primary"),
  ],
};

function restingBar({ proposals, sketch }) {
  const [proposal] = proposals;
  if (!proposal) return ["", `Tap a place${sketch ? "" : ", or any point of a route,"} to go there.`];
  const review = () => choose({ kind: "proposal", proposal, at: proposal.at });
  return [`${count(proposals.length, "join")} to check`, "The robot uses one only once you confirm it.", button("Review", "Review", review, "go")];
}

export function showChoice(robot) {
  const [chart, lesson] = [chartOf(robot), robot.summary?.report?.lesson];
  const redrawn = chart?.sketch ? chart !== chosenOn : chart?.images !== chosenOn?.images; // an errand changes only the advice
  if (redrawn || lesson) choice = null;
  setText($("floor-note"), lesson ? "The lesson so far" : robot.floor?.mapping ? "Working out the map…" : "As the robot knows it");
  $("choice").hidden = !chart?.lines.length || Boolean(lesson);
  if ($("choice").hidden) return;
  fill($("choice"), [choice && { ...choice, way: choice.way?.length }, chart.sketch, chart.proposals], () => {
    const [title, note, ...buttons] = choice ? BARS[choice.kind](choice) : restingBar(chart);
    return [element("span", { className: "name" }, title, element("small", {}, note)), element("span", { className: "tools" }, ...buttons)];
  });
}
