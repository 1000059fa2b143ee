// How an errand, past or present, is put to a person.

import { duration, when } from "./times.js";

const ENDINGS = {
  arrived: ["Arrived at", "good"], blocked: ["Gave up, blocked, on the way to", "bad"],
  lost: ["Gave up, lost, on the way to", "bad"], low_battery: ["Battery too low to reach", "bad"],
  not_docked: ["Could not dock at", "bad"],
  estopped: ["Emergency stop on the way to", "bad"], stopped: ["Cancelled on the way to", ""],
  replaced: ["Sent elsewhere on the way to", ""], interrupted: ["A restart dropped the errand to", "warn"],
  refused: ["Refused the errand to", "warn"], cancelled: ["Took out of the queue the errand to", ""],
  missed: ["Missed the run to", "warn"], paused: ["Paused on the way to", "warn"], under_way: ["Under way to", "busy"],
};
const TROUBLES = { estopped: "stopped", bump: "bumped", cliff: "at a drop" };
const SOURCES = { queue: "from the queue", resume: "resumed", robot: "by itself" };

export const count = (number, noun) => `${number} ${noun}${number === 1 ? "" : "s"}`;
export const named = (goal) => goal?.replace(/@([\d.]+)$/, " at $1 m"); // a point of a route
export const ending = ({ outcome, goal }) => `${ENDINGS[outcome][0]} ${named(goal)}`;
export const toneOf = ({ outcome }) => ENDINGS[outcome][1];
export const troubleName = ({ kind }) => TROUBLES[kind] ?? kind;
export const timeOf = ({ began, ended, clock_trusted }) => when(ended ?? began) + (clock_trusted ? "" : "?");
export const sourceOf = ({ source, schedule }) => (schedule ? `schedule “${schedule}”` : SOURCES[source]);

// As in "blocked twice, lost once".
export function troublesOf({ troubles, trouble_count: all }) {
  const names = troubles.map(troubleName);
  const told = [...new Set(names)].map((name) => {
    const times = names.filter((other) => other === name).length;
    return `${name} ${["once", "twice"][times - 1] ?? `${times} times`}`;
  });
  return [...told, ...(all > names.length ? [`${all - names.length} more`] : [])].join(", ");
}

// The stops left include the one that it is heading for.
export function progressOf({ lap, laps, stop }, { later_goals: later, mode }) {
  const each = stop + 1 + later.length;
  if (laps === 1 && each === 1) return [];
  const left = later.length + (mode !== "waiting") + (laps - lap) * each;
  if (laps === null) return [`lap ${lap}`, `stop ${stop + 1} of ${each}`];
  return [laps > 1 && `lap ${lap} of ${laps}`, `${count(left, "stop")} left`];
}

export function stopsOf({ visits, laps }) {
  const stay = ({ wait, confirm }) => (confirm ? `waits ${wait ? `up to ${duration(wait)} ` : ""}for a person` : wait && duration(wait));
  const stop = (visit) => visit.goal + (stay(visit) ? ` (${stay(visit)})` : "");
  return visits.map(stop).join(" → ") + (laps > 1 ? `, ${laps} laps` : "");
}
