// The host's last compact internal representation: how soon each spot can be reached safely.
// Dark holes are where the robot would meet something that moves.

import { $ } from "../dom.js";
import { colours, faded } from "./colours.js";
import { outward, view } from "./pen.js";

const UNREACHABLE = 255;
const SOON = [126, 106, 232];
const LATE = [30, 52, 92];
const BANDS = 12;
const CURRENT = 6; // seconds for which a plan still describes the scene
const LEGEND = 16;

const bitmaps = new WeakMap();

function bitmapOf(plan) {
  if (bitmaps.has(plan)) return bitmaps.get(plan);
  const shades = Uint8Array.from(atob(plan.shades), (character) => character.charCodeAt(0));
  const image = new ImageData(plan.columns, shades.length / plan.columns);
  shades.forEach((shade, cell) => {
    const late = Math.floor((shade / UNREACHABLE) * BANDS) / (BANDS - 1);
    const colour = SOON.map((channel, index) => channel + late * (LATE[index] - channel));
    if (shade !== UNREACHABLE) image.data.set([...colour, 255], 4 * cell);
  });
  const bitmap = new OffscreenCanvas(image.width, image.height);
  bitmap.getContext("2d").putImageData(image, 0, 0);
  return bitmaps.set(plan, bitmap).get(plan);
}

const withoutTimes = (path) => path.map(([, x, y]) => [x, y]);

function drawPlan(pen, plan) {
  const { situation, origin: corner, cell, path } = plan;
  const bitmap = bitmapOf(plan);
  pen.fit([corner, [corner[0] + bitmap.width * cell, corner[1] + bitmap.height * cell]], LEGEND, 0);
  const { a, b, c, d, e, f } = pen.matrix.translate(...corner).scale(cell);
  pen.context.save();
  pen.context.transform(a, b, c, d, e, f);
  pen.context.drawImage(bitmap, 0, 0);
  pen.context.restore();
  pen.walls(situation.walls, { stroke: colours.muted, width: 2 });
  for (const mover of situation.movers) pen.mover(mover, colours.text);
  pen.disc(situation.target, colours.good);
  pen.line(withoutTimes(path ?? []), { stroke: faded(colours.text, 0.8), width: 1.5, dash: [3, 4] });
}

// What the robot is doing now, in the frame that its questions are asked in.
function drawPresent(pen, { live, sheet, summary }) {
  const path = withoutTimes(live.insight.path).map((point) => outward(live.pose, point));
  pen.line(path, { stroke: colours.card, width: 6 });
  pen.line(path, { stroke: colours[summary?.report?.dodge] ?? colours.text, width: 3 });
  pen.robot(live.pose, sheet.network.body.radius);
}

function drawRecalled(pen, robot) {
  const { pose, insight } = robot.live;
  pen.look(outward(pose, [1, 0]), Math.min(pen.width, pen.height) / 3.5);
  pen.line(insight.way.map((point) => outward(pose, point)), { stroke: colours.muted, width: 2, dash: [1, 5] });
  for (const { x, y, vx, vy, radius } of insight.movers) {
    const [place, velocity] = [outward(pose, [x, y]), outward([0, 0, pose[2]], [vx, vy])];
    pen.mover({ x: place[0], y: place[1], vx: velocity[0], vy: velocity[1], radius }, colours.text);
  }
  drawPresent(pen, robot);
}

function draw(pen, robot) {
  const { plan, live, sheet } = robot;
  if (!live || !sheet) return pen.note("Waiting for the robot");
  const age = plan ? Math.max(live.t - plan.situation.t, 0) : Infinity;
  let legend;
  if (age > CURRENT && live.insight.path.length) {
    drawRecalled(pen, robot);
    legend = "Recalled on board, with no word from the host";
  } else if (plan) {
    drawPlan(pen, plan);
    const { x, y, heading, radius } = plan.situation.robot;
    if (age <= CURRENT) drawPresent(pen, robot);
    else pen.robot([x, y, heading ?? 0], radius, colours.muted);
    const found = plan.path ? `Safe arrival in 0 to ${plan.horizon.toFixed(0)} s` : "No way through";
    legend = `${found} · planned ${age.toFixed(0)} s ago`;
  } else {
    return pen.note("Nothing to dodge yet.", "Plans round movers appear here.");
  }
  pen.usePixels();
  pen.text(legend, [pen.width / 2, pen.height - 6]);
}

export const showCir = view($("cir"), ({ live, plan }) => [live, plan], draw);
