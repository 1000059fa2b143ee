// Chooses the view from the address, and shows the state whenever it changes.

import { $, setText } from "./dom.js";
import { sendWatch, startLink } from "./link.js";
import { showDrive } from "./panels/drive.js";
import { showFleet } from "./panels/fleet.js";
import { showPlaces } from "./panels/places.js";
import { showPlayer } from "./panels/player.js";
import { showRoutes } from "./panels/routes.js";
import { showStatus } from "./panels/status.js";
import { showTeach } from "./panels/teach.js";
import { isOnline, knownRobots, state, watch } from "./state.js";
import { showPosterior, showSurprise } from "./views/charts.js";
import { showCir } from "./views/cir.js";
import { showNetwork } from "./views/network.js";
import { showSenses } from "./views/senses.js";
import { showWorld } from "./views/world.js";
import { sentence } from "./words.js";

const PANELS = [showStatus, showPlayer, showDrive, showTeach, showPlaces, showRoutes];
const VIEWS = [showWorld, showNetwork, showSenses, showCir, showPosterior, showSurprise];

let due = false;

function showSoon() {
  if (!due) requestAnimationFrame(show);
  due = true;
}

function show() {
  due = false;
  const robots = knownRobots();
  if (!location.hash && robots.length) location.replace(robots.length === 1 ? `#/${robots[0].name}` : "#/");
  const robot = state.watched;
  showFrame(robot);
  if (robot) [...PANELS, ...VIEWS].forEach((part) => part(robot));
  else showFleet();
}

function showFrame(robot) {
  const setting = state.replay ? "Replay" : robot?.truth ? "Simulation" : "";
  const unlinked = state.hostEnded
    ? "The host has shut down. This page reconnects if it comes back."
    : "No link to the host, so nothing here can stop a robot. Trying again…";
  const trouble = state.linked ? sentence(state.broker ?? "") : state.driver ? unlinked : "Connecting to the host…";
  $("fleet").hidden = Boolean(robot);
  $("robot").hidden = $("to-fleet").hidden = !robot;
  $("robot").classList.toggle("stale", Boolean(robot) && !isOnline(robot));
  document.body.classList.toggle("replay", Boolean(state.replay));
  setText($("title"), robot?.name ?? "All robots");
  setText($("estop"), robot ? "Stop" : "Stop all");
  setText($("setting"), setting);
  $("setting").hidden = !setting;
  setText($("alarm"), trouble);
  $("alarm").hidden = !trouble;
  $("alarm").classList.toggle("calm", state.hostEnded || !state.driver);
}

function followAddress() {
  const name = location.hash.slice(2);
  watch(/^[\w-]{1,64}$/.test(name) ? name : null);
  document.title = state.watched ? `${name} · Tolman` : "Tolman";
  sendWatch();
  showSoon();
}

function chooseTab(name) {
  for (const tab of $("tabs").children) tab.ariaPressed = tab.dataset.tab === name;
  for (const card of document.querySelectorAll("[data-tabs]")) {
    card.classList.toggle("on-tab", card.dataset.tabs.split(" ").includes(name));
  }
}

for (const tab of $("tabs").children) tab.onclick = () => chooseTab(tab.dataset.tab);
chooseTab("go");
addEventListener("hashchange", followAddress);
addEventListener("input", showSoon);
startLink(showSoon);
followAddress();
