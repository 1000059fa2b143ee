// The canvases share the style sheet's colours.

const style = getComputedStyle(document.documentElement);
const NAMES = ["card", "line", "text", "muted", "accent", "good", "warn", "bad", "busy", "host", "memory"];
const ROUTES = ["#5aa9ff", "#f48fc0", "#b5dd62", "#ffa96b", "#7fdbf0", "#cfa8ff"];
const LABELS = new Map([
  ["red", "#ff6262"], ["green", "#4fd37a"], ["blue", "#5a94ff"], ["yellow", "#f7dc4d"],
  ["orange", "#ff9d45"], ["purple", "#b583f5"], ["pink", "#ff8fc7"], ["cyan", "#55dff0"],
]);

export const colours = Object.fromEntries(NAMES.map((name) => [name, style.getPropertyValue(`--${name}`).trim()]));

export const faded = (colour, alpha) => colour + Math.round(255 * alpha).toString(16).padStart(2, "0");
export const routeColour = (index) => ROUTES[index % ROUTES.length];
export const labelColour = (label) => LABELS.get(label) ?? "#c9d2e0";
