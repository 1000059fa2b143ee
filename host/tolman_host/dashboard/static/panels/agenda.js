// What the robot will do: its queue and its schedules.

import { $, button, element, fill, setText } from "../dom.js";
import { stopsOf } from "../errands.js";
import { order } from "../link.js";
import { state } from "../state.js";
import { DAYS, cronInWords, when } from "../times.js";
import { listed, sentence } from "../words.js";

const form = $("schedule");
const ZONE = Intl.DateTimeFormat().resolvedOptions().timeZone;

form.days.append(...[...DAYS].map(([value, text]) => element("option", { value }, sentence(text))));
$("run-queue").onclick = () => order(state.watched, { order: "resume" });

form.onsubmit = async (event) => {
  event.preventDefault();
  const [hour, minute] = form.time.value.split(":").map(Number);
  const [name, visits] = [form.elements.title.value.trim(), [{ goal: form.goal.value, confirm: form.confirm.checked }]];
  const cron = `${minute} ${hour} * * ${form.days.value}`;
  if (!(await order(state.watched, { order: "schedule", name, cron, visits, zone: ZONE }, `${name} is saved.`))) return;
  form.reset();
  $("new-schedule").open = false;
};

function queuedRow(queued) {
  const remove = () => order(state.watched, { order: "dequeue", id: queued.id });
  return element(
    "li",
    {},
    element("span", { className: "name" }, stopsOf(queued)),
    button("Remove", `Take ${stopsOf(queued)} out of the queue`, remove, "quiet control"),
  );
}

function unschedule(schedule) {
  const robot = state.watched;
  order(robot, { order: "unschedule", name: schedule.name }, `${schedule.name} is removed.`, ["Undo", () => order(robot, schedule)]);
}

function scheduleRow({ schedule, next, problem }, trusted) {
  const zone = schedule.zone && schedule.zone !== ZONE && schedule.zone;
  const coming = next ? `next ${when(next)}` : !trusted && "waits for the robot's clock to be set";
  const lines = [stopsOf(schedule), sentence(listed(cronInWords(schedule.cron), zone, coming))];
  return element(
    "li",
    {},
    element("span", { className: "name" }, schedule.name, ...lines.map((line) => element("small", {}, line))),
    button("Remove", `Remove the schedule ${schedule.name}`, () => unschedule(schedule), "quiet control"),
    problem && element("p", { className: "advice" }, sentence(problem)),
  );
}

export function showAgenda(robot) {
  const { queue = [], held = "", schedules = [], clock_trusted: trusted, quiet } = robot.agenda ?? {};
  const places = robot.sheet?.network.places ?? [];
  $("held").hidden = !held || !queue.length;
  setText($("held-why"), `Held, as ${held}.`);
  setText($("quiet"), quiet ? `Quiet ${quiet}` : "");
  $("tabs").querySelector("[data-tab=errands]").dataset.count = queue.length || "";
  fill($("queue"), queue, () => queue.map(queuedRow));
  fill($("schedules"), [schedules, trusted], () => schedules.map((each) => scheduleRow(each, trusted)));
  fill(form.goal, places, () => places.map((place) => element("option", { value: place }, place)));
}
