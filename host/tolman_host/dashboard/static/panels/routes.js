// The stored routes: advice, renaming, deleting and bringing back.

import { $, button, element, fill, swatch, toast } from "../dom.js";
import { order } from "../link.js";
import { state } from "../state.js";
import { routeColour } from "../views/colours.js";
import { metres, sentence } from "../words.js";

function beginRenaming(item, route) {
  const before = [...item.children];
  const end = () => item.replaceChildren(...before);
  const input = element("input", { value: route, ariaLabel: `New name for ${route}`, required: true });
  const onsubmit = async (event) => {
    event.preventDefault();
    const to = input.value.trim();
    if (to === route || (await order(state.watched, { order: "rename", route, to }))) end();
  };
  const save = element("button", { className: "primary" }, "Save");
  const cancel = button("Cancel", "Keep the name", end, "quiet");
  item.replaceChildren(element("form", { className: "entry", onsubmit }, input, save, cancel));
  input.select();
}

async function remove(route) {
  if (await order(state.watched, { order: "delete", route })) {
    toast(`${route} is under Deleted routes, and can be brought back.`, "good", 4);
  }
}

function row({ name, length, events, draft, drivable, advice }, index) {
  const facts = [drivable ? metres(length) : "cannot be driven", `${events} events`, draft && "draft"];
  const item = element(
    "li",
    {},
    swatch(routeColour(index)),
    element("span", { className: "name" }, name, element("small", {}, facts.filter(Boolean).join(" · "))),
    button("Rename", `Rename ${name}`, () => beginRenaming(item, name), "quiet"),
    button("Delete", `Delete ${name}`, () => remove(name), "quiet"),
    ...(advice ?? []).map(({ text }) => element("p", { className: "advice" }, sentence(text))),
  );
  return item;
}

function binnedRow(route) {
  const restore = () => order(state.watched, { order: "restore", route });
  const name = element("span", { className: "name" }, route);
  return element("li", {}, name, button("Bring back", `Bring back ${route}`, restore, "quiet"));
}

export function showRoutes(robot) {
  const { routes = [], bin = [] } = robot.sheet?.network ?? {};
  fill($("routes"), routes.map(({ points, ...facts }) => facts), (listed) => listed.map(row));
  fill($("binned"), bin, () => bin.map(binnedRow));
  $("bin").hidden = bin.length === 0;
}
