// All that the page knows. The server sends rows of robot, kind and value; the newest of each is kept.

import { outward, withoutTimes } from "./geometry.js";

export const HISTORY = 30; // seconds of prediction error
const AFTERGLOW = 1.5; // seconds
const TRAIL_STEP = 0.05;

export const state = {
  linked: false,
  hostEnded: false, // it closed the link on purpose
  driver: null, // this page's name, as a robot reports its driver
  broker: null, // what is wrong with it
  replay: null,
  robots: new Map(),
  watched: null,
};

export function robotNamed(name) {
  if (!state.robots.has(name)) state.robots.set(name, { name, history: [], trail: [], marks: [] });
  return state.robots.get(name);
}

export function knownRobots() {
  const robots = [...state.robots.values()].filter((robot) => robot.summary);
  return robots.sort((a, b) => a.name.localeCompare(b.name, undefined, { numeric: true }));
}

export function watch(name) {
  state.watched = name ? robotNamed(name) : null;
  if (name) Object.assign(state.watched, { live: null, plan: null, dodge: null, truth: null, history: [] });
}

export const isOnline = (robot) => state.linked && Boolean(robot.summary?.online);
export const modeOf = (robot) => (isOnline(robot) ? robot.summary.report.mode : "offline");

export function take([name, kind, value]) {
  if (!name) {
    state[kind] = value;
    return;
  }
  const robot = robotNamed(name);
  robot[kind] = value;
  if (kind === "live" && value) {
    extendHistory(robot, value);
    extendTrail(robot, value.insight.pose);
    noteDodge(robot, value);
  }
}

function extendHistory(robot, { t, insight }) {
  const last = robot.history.at(-1);
  if (t < last?.t) robot.trail = []; // a replay was wound back
  const recent = robot.history.filter((sample) => sample.t < t && sample.t > t - HISTORY);
  const event = last !== undefined && t - last.t < 2 && insight.surprises > last.surprises;
  robot.history = [...recent, { t, error: insight.prediction_error, surprises: insight.surprises, event }];
}

// A dodge can be over in a blink, so it is kept for a moment, in the frame that questions are asked in.
function noteDodge(robot, { t, insight: { path, pose } }) {
  const source = robot.summary?.report?.dodge;
  const points = withoutTimes(path).map((point) => outward(pose, point));
  if (source && path.length) robot.dodge = { t, source, points };
  else if (Math.abs(t - robot.dodge?.t) > AFTERGLOW) robot.dodge = null;
}

// The route being taught is not published until it is saved, so it is drawn from the poses seen here.
function extendTrail(robot, [x, y]) {
  const last = robot.trail.at(-1);
  if (robot.summary?.report?.mode !== "teaching") Object.assign(robot, { trail: [], marks: [] });
  else if (!last || Math.hypot(x - last[0], y - last[1]) > TRAIL_STEP) robot.trail.push([x, y]);
}
