// The stored routes: advice, renaming, deleting and bringing back.

import { $, beginRenaming, button, element, fill, swatch } from "../dom.js";
import { order } from "../link.js";
import { modeOf, reportOf, state } from "../state.js";
import { routeColour } from "../views/colours.js";
import { listed, metres, sentence } from "../words.js";

const OWN_NAME = /^('.*?'|".*?") (?=joins|meets|connects)/; // with which a sentence on a route's connections begins

// Why the robot would miss this route, if it would.
function useOf(robot, name) {
  const { routes } = robot.sheet.network;
  const { goal, route, later_goals: later = [] } = reportOf(robot) ?? {};
  const only = (place) => routes.every((each) => Object.hasOwn(each.places, place) === (each.name === name));
  const needs = ({ visits }) => visits.some((visit) => only(visit.goal));
  const { queue = [], schedules = [] } = robot.agenda ?? {};
  const errand = goal && modeOf(robot) !== "arrived";
  if (errand && (route === name || [goal, ...later].some(only))) return `The errand to ${goal} is using ${name}.`;
  if (queue.some(needs)) return `An errand in the queue needs ${name}.`;
  const timed = schedules.find(({ schedule }) => needs(schedule));
  return timed && `The schedule ${timed.schedule.name} needs ${name}.`;
}

function remove(item, route) {
  const [robot, before] = [state.watched, [...item.children]];
  const undo = () => order(robot, { order: "restore", route }, `${route} is back.`);
  const go = () => order(robot, { order: "delete", route }, `${route} is deleted.`, ["Undo", undo]);
  const use = useOf(robot, route);
  if (!use) return go();
  const keep = button("Keep", `Keep ${route}`, () => item.replaceChildren(...before));
  const anyway = button("Delete", `Delete ${route} anyway`, go, "quiet");
  item.replaceChildren(element("div", { className: "held" }, element("p", {}, use), anyway, keep));
}

function factsOf({ length, events, draft, drivable }) {
  return listed(drivable ? metres(length) : "cannot be driven", `${events} events`, draft && "draft");
}

function row(route, index) {
  const { name, advice, connections } = route;
  const rename = (to) => order(state.watched, { order: "rename", route: name, to });
  const item = element(
    "li",
    {},
    swatch(routeColour(index)),
    element("span", { className: "name" }, name, element("small", {}, factsOf(route)), connections && element("small", {}, sentence(connections.replace(OWN_NAME, "")))),
    button("Rename", `Rename ${name}`, () => beginRenaming(item, name, rename), "quiet"),
    button("Delete", `Delete ${name}`, () => remove(item, name), "quiet"),
    ...(advice ?? []).map(({ kind, text }) => element("p", { className: `advice ${kind}` }, sentence(text))),
  );
  return item;
}

// With its name in use, a version changes places with the route that has it.
function binnedRow(binned, inUse) {
  const { name, version, places, damaged } = binned;
  const verb = inUse ? "Swap in" : "Bring back";
  const restore = () => order(state.watched, { order: "restore", route: name, version, replace: inUse });
  const facts = element("small", {}, `version ${version} · ${damaged ? "damaged" : factsOf(binned)}`);
  return element(
    "li",
    {},
    element("span", { className: "name" }, name, facts, element("small", {}, places.join(", "))),
    !damaged && button(verb, `${verb} version ${version} of ${name}`, restore, "quiet"),
  );
}

export function showRoutes(robot) {
  const { routes = [], versions = [] } = robot.sheet?.network ?? {};
  const connectionsOf = (name) => robot.floor?.lines.find(({ route }) => route === name)?.connections;
  const rows = routes.map(({ points, joins, ...facts }) => ({ ...facts, connections: connectionsOf(facts.name) }));
  const names = routes.map(({ name }) => name);
  // An open question or a half-typed name outlasts any news but a change in which routes there are.
  const [list, which] = [$("routes"), JSON.stringify([robot.name, names])];
  if (list.dataset.which !== which || !list.querySelector(".held, form")) fill(list, rows, () => rows.map(row));
  list.dataset.which = which;
  fill($("binned"), [versions, names], () => versions.map((each) => binnedRow(each, names.includes(each.name))));
  $("bin").hidden = versions.length === 0;
}
