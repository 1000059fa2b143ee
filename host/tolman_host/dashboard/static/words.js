// How a robot's state is put to a person.

import { ending, named, progressOf, timeOf, troublesOf } from "./errands.js";
import { errandsOf, isOnline, modeOf, reportOf } from "./state.js";
import { when } from "./times.js";

export const UNDER_WAY = ["going", "waiting", "exploring", "blocked", "lost"];

const TONES = {
  going: "good", exploring: "good", arrived: "good", waiting: "good", teaching: "busy",
  blocked: "warn", lost: "warn", paused: "warn", estopped: "bad",
};

const CHARGES = {
  ok: ["Battery"], warn: ["Charge soon", "warn"], low: ["Battery low", "bad"], empty: ["Battery empty", "bad"],
};

const capital = (text) => text.charAt(0).toUpperCase() + text.slice(1);

export const percent = (share) => `${Math.round(100 * share)}%`;
export const metres = (length) => `${length.toFixed(1)} m`;
export const listed = (...parts) => parts.filter(Boolean).join(" · ");

// The robot names commands, and here they are buttons.
export const sentence = (text) =>
  capital(text.replace(/`(?:tolman )?(resume|release)`/g, (_, name) => `“${capital(name)}”`));

export function pill(robot) {
  const mode = modeOf(robot);
  return { className: `pill ${TONES[mode] ?? ""}`, textContent: mode === "estopped" ? "stopped" : mode };
}

function doing({ mode, route, place, driver, awaiting, ...report }) {
  const goal = named(report.goal);
  const onTheWay = goal ? ` on the way to ${goal}` : "";
  switch (mode) {
    case "teaching": return `Learning “${route}”`;
    case "going": return `Going to ${goal}`;
    case "exploring": return `Looking for ${goal}`;
    case "waiting": return awaiting ? `Waiting for you at ${goal}` : place ? `Waiting at ${place}` : "Waiting";
    case "arrived": return goal ?? place ? `Arrived at ${goal ?? place}` : "Arrived";
    case "estopped": return "Emergency stop";
    case "idle": return driver ? "Driven by hand" : place ? `Standing at ${place}` : "Standing by";
    default: return capital(mode) + onTheWay;
  }
}

// The errand that a restart cut short, while it can still be taken up.
export const droppedErrand = (robot) => (modeOf(robot) === "idle" ? errandsOf(robot).resumable : null);

export function headline(robot) {
  if (!isOnline(robot)) return "Out of reach";
  const [report, dropped] = [reportOf(robot), droppedErrand(robot)];
  return dropped && !report.driver ? ending(dropped) : doing(report);
}

function whileOutOfReach({ summary, heard }) {
  const { report, pending } = summary ?? {};
  const parts = [
    report === null && "It has not been heard since the host started, and may be moving.",
    report && `Last heard${heard ? ` at ${when(heard)}` : ""}: ${doing(report)}.`,
    UNDER_WAY.includes(report?.mode) && "It may still be on its errand.",
    pending?.length > 0 && "It has NOT confirmed a stop, which the host sends when it is back.",
  ];
  return parts.filter(Boolean).join(" ");
}

// What a person who has been away should know of a parked robot.
function lastErrand(robot, { mode, driver }) {
  const last = errandsOf(robot).entries?.at(-1);
  if (!last || driver || !["idle", "arrived"].includes(mode)) return [];
  const said = ending(last) === headline(robot) ? `At ${timeOf(last)}` : `${timeOf(last)}: ${ending(last)}`;
  return [said, last.trouble_count > 0 && `${troublesOf(last)} on the way`];
}

export function detail(robot) {
  if (!isOnline(robot)) return whileOutOfReach(robot);
  const [report, { current }, dropped] = [reportOf(robot), errandsOf(robot), droppedErrand(robot)];
  const stopped = report.lesson && report.mode !== "teaching";
  const reason = dropped ? "" : sentence(report.reason).replace(/\.$/, "");
  return capital(listed(
    robot.summary.pending?.length > 0 && "It has NOT confirmed a stop yet",
    reason !== headline(robot) && !report.awaiting && reason,
    stopped && `the lesson “${report.lesson}” is still open`,
    report.mode === "estopped" && current && `on the way to ${named(current.goal)}`,
    ...lastErrand(robot, report),
    dropped && (report.located ? "Resume carries on" : "say where it is, and then Resume carries on"),
    report.remaining !== null && !["arrived", "waiting"].includes(report.mode) && `${metres(report.remaining)} to go`,
    ...(current && report.goal ? progressOf(current, report) : []),
    report.later_goals.length > 0 && (current || UNDER_WAY.includes(report.mode)) &&
      `then ${report.later_goals.slice(0, 3).join(", ")}${report.later_goals[3] ? "…" : ""}`,
    report.endless && "patrolling until stopped",
    report.awaiting && "it stays until somebody presses on",
  ));
}

export function vitals(robot) {
  if (!isOnline(robot)) return [];
  const report = reportOf(robot);
  const [name, tone] = report.charging ? ["Charging", "good"] : CHARGES[report.charge];
  const placed = !report.lesson && report.route !== null;
  return [
    placed && ["Confidence", percent(report.confidence)],
    report.battery !== null && [name, `${report.battery.toFixed(1)} V`, tone],
  ];
}
