// The small pieces that views are made of.
import { button, cssPercent, element } from "../base/dom.js";
import { hasManyProcesses, report } from "../base/report.js";

/** @import { Child } from "../base/dom.js" */

/** As many as style/theme.css has. */
const SERIES_COLORS = 8;

export const PX_PER_LETTER = 7;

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

/**
 * A finding, with its first sentence in bold.
 * @param {string} text
 */
export function sentences(text) {
  const end = text.indexOf(". ") + 1 || text.length;
  return [element("b", {}, text.slice(0, end)), element("span", {}, text.slice(end))];
}

/**
 * What a view opens with.
 * @param {string} text
 */
export function lead(text) {
  return element("h1", {}, sentences(text));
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
 * @param {Child[][]} rows
 */
export function table(headings, rows) {
  const classes = headings.map((heading) => (heading.startsWith(">") ? "number" : ""));
  const head = headings.map((heading, i) => element("th", classes[i], heading.replace(">", "")));
  const cells = (/** @type {Child[]} */ row) =>
    row.map((cell, i) => element("td", classes[i], cell));
  const body = rows.map((row) => element("tr", {}, cells(row)));
  const parts = [element("thead", {}, element("tr", {}, head)), element("tbody", {}, body)];
  return element("div", "scrolls", element("table", {}, parts));
}

/**
 * A command line, with a button that copies it.
 * @param {string} text
 */
export function copyable(text) {
  const code = element("code", {}, text);
  const copy = button("quiet", "Copy", () => {
    getSelection()?.selectAllChildren(code);
    navigator.clipboard?.writeText(text).then(
      () => (copy.textContent = "Copied"),
      () => (copy.textContent = "Press Ctrl+C"),
    );
  });
  return element("div", "command", code, copy);
}

/**
 * The command that tells more about what a view shows.
 * @param {string} words The command and its options, which need no quoting.
 * @param {ProcessSummary} [process]
 */
export function commandLine(words, process) {
  const pid = process && hasManyProcesses() ? ` --pid ${process.pid}` : "";
  return copyable(`heapledger ${words}${report.arguments}${pid}`);
}

/**
 * In place of a view that the page holds only for the largest processes.
 * @param {ProcessSummary} process
 */
export function leftOut(process) {
  const why = "To stay small, the page has this view only for the processes that matter most.";
  return card("Not in this page", note(why, " For this one, run:"), commandLine("html", process));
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

/**
 * Cuts a label for SVG, which does not cut text itself.
 * @param {string} text
 * @param {number} pixels
 * @param {number} taken How many letters of something else share the room.
 */
export function fitLabel(text, pixels, taken = 0) {
  const room = Math.floor(pixels / PX_PER_LETTER) - taken;
  if (text.length <= room) return text;
  return room > 2 ? `${text.slice(0, room - 1)}…` : "";
}
