// Elements and numbers for the rest of the page. Strings only ever become text nodes.
"use strict";

function filled(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  for (const child of children.flat(Infinity)) {
    if (child !== null && child !== undefined && child !== false) element.append(child);
  }
  return element;
}

function html(tag, classes, ...children) {
  return filled(document.createElement(tag), classes ? { class: classes } : {}, children);
}

function svg(tag, attributes, ...children) {
  return filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

const byId = (id) => document.getElementById(id);

/** Calls `draw` with the panel's width. A panel for which it has nothing is hidden. */
function panel(id, draw) {
  const place = byId(id);
  place.parentElement.hidden = false;
  const content = draw(place.clientWidth);
  place.parentElement.hidden = content.length === 0;
  const next = filled(place.cloneNode(), {}, content);
  // Left alone, it keeps the reader's selection and tooltip.
  if (!next.isEqualNode(place)) place.replaceChildren(...next.childNodes);
}

const sum = (numbers) => numbers.reduce((all, one) => all + one, 0);
const clipped = (text, most) => (text.length > most ? text.slice(0, most - 1) + "…" : text);
const short = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 }).format;
const percent = (share) => `${Math.round(100 * share)}%`;

function duration(seconds) {
  if (seconds < 1) return `${short(seconds * 1000)} ms`;
  if (seconds < 120) return `${short(seconds)} s`;
  return seconds < 7200 ? `${Math.round(seconds / 60)} min` : `${short(seconds / 3600)} h`;
}

function grouped(items, keyOf) {
  const groups = new Map();
  for (const item of items) {
    if (!groups.has(keyOf(item))) groups.set(keyOf(item), []);
    groups.get(keyOf(item)).push(item);
  }
  return groups;
}

const table = (rows) =>
  rows.length === 0 ? [] : [html("table", "", rows.map((row) => html("tr", "", row.map((cell) => html("td", "", cell)))))];
