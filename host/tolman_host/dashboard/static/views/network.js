// The routes and their places, with the posterior along them and the robot where it believes it is.

import { $ } from "../dom.js";
import { outward } from "../geometry.js";
import { isOnline, modeOf } from "../state.js";
import { colours, faded, routeColour } from "./colours.js";
import { remembered, view } from "./pen.js";

const MARGIN = 44;
const SURE = 0.5;

// Each route by name, with its points on the sheet as rows of x, y, event.
const placeRoutes = remembered(({ network, frames }) =>
  new Map(
    network.routes.map((route, index) => {
      const line = route.points.map(([event, x, y]) => [...outward(frames[index], [x, y]), event]);
      return [route.name, { ...route, line, frame: frames[index], colour: routeColour(index) }];
    }),
  ),
);

function pointAt({ line }, event) {
  const next = line.findIndex((point) => point[2] >= event);
  if (next <= 0) return line.at(next);
  const [[x0, y0, from], [x1, y1, to]] = [line[next - 1], line[next]];
  const share = (event - from) / (to - from);
  return [x0 + share * (x1 - x0), y0 + share * (y1 - y0)];
}

function drawPlace(pen, name, point, isGoal, size = 13) {
  if (isGoal) pen.dot(point, 0.8 * size, { stroke: colours.good, width: 2 });
  pen.dot(point, 0.4 * size, { fill: colours.card, stroke: colours.text, width: 2 });
  pen.label(name, point, { colour: isGoal ? colours.good : colours.text, size, weight: 600, down: -1.7 * size });
}

function drawLesson(pen, { trail, marks, live, sheet }) {
  pen.fit([...trail, live.insight.pose], MARGIN, 3);
  pen.line([...trail, live.insight.pose], { stroke: colours.busy, width: 4 });
  for (const { place, point } of marks) drawPlace(pen, place, point, false);
  pen.robot(live.insight.pose, sheet.network.body.radius);
}

function drawNetwork(pen, { sheet, live, summary }) {
  const routes = placeRoutes(sheet);
  pen.fit([...routes.values()].flatMap((route) => route.line), MARGIN, 1);
  const places = new Map();
  for (const route of routes.values()) {
    for (const { first_event: first, last_event: last } of route.advice ?? []) {
      const within = route.line.filter(([, , event]) => event > first && event < last);
      const stretch = [pointAt(route, first), ...within, pointAt(route, last)];
      pen.line(stretch, { stroke: faded(colours.warn, 0.18), width: 14 });
    }
    pen.line(route.line, { stroke: route.colour, width: 4, dash: route.draft ? [2, 8] : [] });
    for (const [name, event] of Object.entries(route.places)) places.set(name, pointAt(route, event));
  }
  for (const [name, event, mass] of live?.insight.posterior ?? []) {
    const point = routes.has(name) && pointAt(routes.get(name), event);
    if (point) pen.dot(point, 4 + 20 * Math.sqrt(mass), { fill: faded(colours.accent, 0.18) });
  }
  const report = summary?.report;
  for (const [name, point] of places) drawPlace(pen, name, point, name === report?.goal);

  const [pose, route] = [live?.insight.pose_on_route, routes.get(report?.route)];
  if (pose && route) {
    const onSheet = [...outward(route.frame, pose), route.frame[2] + pose[2]];
    pen.robot(onSheet, sheet.network.body.radius, report.confidence > SURE ? colours.accent : colours.muted);
  }
}

function draw(pen, robot) {
  if (!robot.sheet) return pen.note("Waiting for the robot");
  if (modeOf(robot) === "teaching" && robot.live) drawLesson(pen, robot);
  else if (robot.sheet.network.routes.length) drawNetwork(pen, robot);
  else return pen.note("No routes yet.", "Teach one, and it is drawn here.");
  pen.ruler();
}

// For the fleet's cards: only the route that the robot believes it is on.
function drawThumbnail(pen, robot) {
  const { route, summary: { report } } = robot;
  if (!route?.points.length || route.name !== report?.route) return;
  const line = route.points.map(([event, x, y]) => [x, y, event]);
  pen.fit(line, 26, 0.1);
  pen.line(line, { stroke: routeColour(0), width: 3 });
  for (const [name, event] of Object.entries(route.places)) {
    drawPlace(pen, name, pointAt({ line }, event), name === report.goal, 11);
  }
  const colour = isOnline(robot) && report.confidence > SURE ? colours.accent : colours.muted;
  if (report.event !== null) pen.dot(pointAt({ line }, report.event), 7, { fill: colour, stroke: colours.card, width: 2 });
}

export function thumbnail(canvas) {
  const inputs = ({ route, summary: { online, report } }) =>
    [route, online, report?.event, report?.goal, report?.confidence > SURE];
  return view(canvas, inputs, drawThumbnail);
}

export const showNetwork = view($("network"), ({ live, sheet }) => [live, sheet], draw);
