// The small pieces that views are made of.
import { cssPercent, element } from "../base/dom.js";

/** @import { Child } from "../base/dom.js" */

/** As many as style/theme.css has. */
const SERIES_COLORS = 8;

/** @param {number} index */
export function seriesColor(index) {
  return `var(--series-${index % SERIES_COLORS})`;
}

/**
 * @param {Child} title
 * @param {...(Child | Child[])} children
 */
export function card(title, ...children) {
  return element("section", "card", title && element("h2", {}, title), ...children);
}

/** @param {...Child} text */
export function note(...text) {
  return element("p", "note", text);
}

/** @param {string} color */
export function swatch(color) {
  const made = element("span", "swatch");
  made.style.background = color;
  return made;
}

/**
 * @param {number} part
 * @param {number} whole
 * @param {string} color
 */
export function meter(part, whole, color = "var(--accent)") {
  const level = element("span");
  level.style.width = cssPercent(whole ? Math.min(Math.abs(part) / whole, 1) : 0);
  level.style.background = color;
  return element("span", { class: "meter", "aria-hidden": true }, part !== 0 && level);
}

/**
 * A headline figure.
 * @param {string} label
 * @param {string} value
 * @param {string} detail
 * @param {string} tone A class, such as "bad".
 */
export function tile(label, value, detail, tone = "") {
  const parts = [element("span", {}, label), element("b", {}, value), element("small", {}, detail)];
  return element("div", `tile ${tone}`, parts);
}

/**
 * @param {string[]} headings A heading that starts with ">" is that of a column of numbers.
 * @param {Child[][]} rows The cell of a row that has only one fills it.
 */
export function table(headings, rows) {
  const classes = headings.map((heading) => (heading.startsWith(">") ? "number" : ""));
  const head = headings.map((heading, i) => element("th", classes[i], heading.replace(">", "")));
  const cells = (/** @type {Child[]} */ row) =>
    row.length === 1
      ? element("td", { colspan: headings.length }, row)
      : classes.map((kind, i) => element("td", kind, row[i]));
  const body = rows.map((row) => element("tr", {}, cells(row)));
  const parts = [element("thead", {}, element("tr", {}, head)), element("tbody", {}, body)];
  return element("div", "scrolls", element("table", {}, parts));
}

/**
 * A line of a tooltip.
 * @param {string} color
 * @param {string} label
 * @param {string} value
 */
export function pair(color, label, value) {
  return element("div", "pair", element("span", {}, swatch(color), label), element("b", {}, value));
}
