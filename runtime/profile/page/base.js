// Elements and quantities. Everything from the report reaches the page as a text node or an attribute, never as markup.

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") node.addEventListener(name, value);
    else node.setAttribute(name, value);
  }
  for (const child of children.flat(Infinity)) {
    if (child || child === 0) node.append(child);
  }
  return node;
}

// html("div.box.cold", {title: "..."}, children...)
function html(selector, attributes = {}, ...children) {
  const [tag, ...classes] = selector.split(".");
  const node = document.createElement(tag);
  if (classes.length) node.className = classes.join(" ");
  return fill(node, attributes, children);
}

function svg(tag, attributes = {}, ...children) {
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

function section(title, note, ...children) {
  return html("section", {}, html("h2", {}, title, note && html("small", {}, note)), children);
}

const sum = (items, value) => items.reduce((total, item) => total + value(item), 0);
const largest = (items, value) => items.reduce((most, item) => Math.max(most, value(item)), 0);
const ratio = (part, whole) => (whole > 0 ? part / whole : 0);

function scaled(number, units) {
  let unit = 0;
  for (; number >= 999.5 && unit < units.length - 1; ++unit) number /= 1000;
  return (unit === 0 ? Math.round(number) : number.toPrecision(3)) + units[unit];
}

const bytesText = (bytes) => scaled(bytes, [" B", " kB", " MB", " GB", " TB"]);
const countText = (count) => scaled(count, ["", "k", "M", "G", "T"]);
const counted = (count, noun) => `${countText(count)} ${noun}${count === 1 ? "" : "s"}`;
const secondsText = (seconds) => (seconds < 1 ? `${Math.round(seconds * 1000)} ms` : `${seconds.toFixed(2)} s`);
const percentText = (share) => (share > 0 && share < 0.005 ? "<1%" : `${Math.round(share * 100)}%`);

// The share that gets the deepest colour. In a flat profile it is small, so that the warmer places still stand out.
let hottestShare = 1;

// From white through amber to a red on which dark text can still be read. The root keeps small shares visible.
function heat(share) {
  const warmth = Math.sqrt(Math.min(1, share / hottestShare));
  return `hsl(${48 - 40 * warmth} 96% ${100 - 27 * Math.min(1, warmth * 1.2)}%)`;
}

function meter(share) {
  return html("span.meter", {}, html("span", { style: `width:${100 * Math.min(1, share)}%` }));
}

// Their ids, the hottest first.
function hottestPipelines(report, count) {
  return report.pipelines.filter((pipeline) => pipeline.cpu_seconds > 0)
    .sort((left, right) => right.cpu_seconds - left.cpu_seconds).slice(0, count).map((pipeline) => pipeline.id);
}

function placeText(report, place) {
  return place.source === 0 ? `line ${place.line}` : `${report.sources[place.source].name}:${place.line}`;
}

function lineLink(place, ...children) {
  return html("a", { href: `#line-${place.source}-${place.line}`, click: () => unfoldLine(place) }, children);
}
