// The edits of the map: joins, those that are proposed or were removed, and closed stretches.

import { $, button, element, fill } from "../dom.js";
import { edit } from "../link.js";
import { reportOf, state } from "../state.js";
import { when } from "../times.js";
import { metres, sentence } from "../words.js";
import { choose } from "./choice.js";

export const confirmJoin = ({ id, route, other }) => edit({ order: "confirm_join", proposal: id }, `${route} now joins ${other}.`);
export const rejectJoin = ({ id }) => edit({ order: "reject_join", proposal: id }, "That join is rejected.");
export const removeJoin = ({ route, other }) => edit({ order: "remove_join", route, other }, `${route} no longer joins ${other}.`);
export const reopen = ({ route, start, end }) => edit({ order: "reopen", route, start, end }, "The stretch is open again.");

export function closureInWords({ kind, route, start, end, ends_at: endsAt }) {
  const now = reportOf(state.watched)?.t;
  const until = endsAt === null ? " for good" : now ? ` until ${when(Date.now() + 1000 * (endsAt - now))}` : "";
  return [`${kind === "shut" ? "Found shut" : "Closed"}${until}`, `${route}, ${start.toFixed(1)} to ${metres(end)}`];
}

const row = ([title, note], action) =>
  element("li", {}, element("span", { className: "name" }, title, element("small", {}, note)), action);

function proposalRow(proposal) {
  const review = () => choose({ kind: "proposal", proposal, at: proposal.at });
  return row(["Proposed join", sentence(proposal.text)], button("Review", `Review ${proposal.text}`, review, "go"));
}

function joinRow(junctions) {
  const [{ route, other }] = junctions;
  const where = `At ${junctions.map(({ start }) => metres(start)).join(", ")} along ${route}`;
  const remove = button("Remove", `Remove the join of ${route} and ${other}`, () => removeJoin(junctions[0]), "quiet");
  return row([`${route} joins ${other}`, where], remove);
}

function apartRow([route, other]) {
  const allow = () => edit({ order: "allow_join", route, other }, `${route} may join ${other} again.`);
  const again = button("Allow", `Allow a join of ${route} and ${other} again`, allow, "quiet");
  return row([`${route} and ${other}`, "A join was removed or rejected"], again);
}

const closureRow = (closure) =>
  row(closureInWords(closure), button("Reopen", `Reopen ${closure.route}`, () => reopen(closure), "quiet"));

export function showJoins({ floor }) {
  const { proposals = [], junctions = [], closures = [], kept_apart: keptApart = [] } = floor ?? {};
  $("joins-card").hidden = !floor?.lines.length;
  $("tabs").querySelector("[data-tab=routes]").dataset.count = proposals.length || "";
  fill($("joins"), [floor?.boot, floor?.t], () => [
    ...proposals.map(proposalRow),
    ...closures.filter(({ kind }) => kind !== "retaught").map(closureRow),
    ...keptApart.map(apartRow),
    ...[...Map.groupBy(junctions, ({ route, other }) => `${route}\n${other}`).values()].map(joinRow),
  ]);
}
