// What the robot is doing and why, with the orders that fit.

import { $, element, fill, setText, showFigures } from "../dom.js";
import { order } from "../link.js";
import { isOnline, modeOf, state } from "../state.js";
import { UNDER_WAY, detail, headline, pill, sentence, vitals } from "../words.js";

const ACTIONS = [
  { id: "pause", sends: "pause", modes: UNDER_WAY },
  { id: "resume", sends: "resume", modes: ["paused"] },
  { id: "cancel", sends: "stop", modes: [...UNDER_WAY, "paused"] },
  { id: "release", sends: "release", modes: ["estopped"] },
];

// One button takes another's place, so the second half of a double click must not resume or release.
for (const { id, sends } of ACTIONS) {
  $(id).onclick = ({ detail: clicks }) => clicks < 2 && order(state.watched, { order: sends });
}

export function showStatus(robot) {
  fill($("mode"), pill(robot), (look) => [element("span", look)]);
  setText($("headline"), headline(robot));
  setText($("reason"), detail(robot));
  showFigures($("vitals"), vitals(robot));
  for (const { id, modes } of ACTIONS) $(id).hidden = !modes.includes(modeOf(robot));
  const faults = isOnline(robot) ? robot.summary.report.faults : [];
  fill($("faults"), faults, () => faults.map((fault) => element("li", {}, sentence(fault))));
  showWorkings(robot);
}

function showWorkings(robot) {
  const report = robot.summary?.report;
  const timing = robot.live?.timing;
  const dodge = robot.dodge?.source;
  $("dodge").hidden = !dodge;
  $("dodge").className = `tag ${dodge}`;
  setText($("dodge"), dodge === "host" ? "Path from the host" : "Path from memory");
  showFigures($("plans"), !report ? [] : [
    ["From the host", `${report.host_plans}`, "host"],
    ["From memory", `${report.memory_plans}`, "memory"],
    ["Remembered", `${report.memories}`],
  ]);
  showFigures($("timing"), !timing?.rate ? [] : [
    ["Loop", `${timing.rate.toFixed(1)} Hz`],
    ["Tick / worst", `${timing.median_ms.toFixed(1)} / ${timing.worst_ms.toFixed(0)} ms`],
    ["Late", `${timing.late}`],
    ["Link", timing.link_ms === null ? "–" : `${timing.link_ms.toFixed(0)} ms`],
  ]);
}
