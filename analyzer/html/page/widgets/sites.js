// Call sites: one line each, which opens to the whole stack.
import { button, element } from "../base/dom.js";
import { callPlace, callsAt, hasManyProcesses, ownCalls } from "../base/report.js";
import { processOf, processTitle } from "../base/report.js";
import { meter } from "./parts.js";

/** @import { Child } from "../base/dom.js" */

const CALLERS_IN_A_LINE = 4;
const ROWS_AT_FIRST = 10;

/**
 * "parse_row csv.c:88 ← load ← main"
 * @param {Stack} stack
 * @param {number | null} [origin]
 */
export function stackLine(stack, origin) {
  const [first, ...rest] = ownCalls(stack, origin);
  if (!first) return element("span", "stack-line dim", "No stack was recorded");
  const callers = rest.filter((call) => !call.runtime).slice(0, CALLERS_IN_A_LINE);
  return element("span", "stack-line", [
    element("b", {}, first.name),
    element("span", "dim", ` ${callPlace(first)}`),
    ...callers.map((call) => ` ← ${call.name}`),
  ]);
}

/** @param {Stack} stack */
function wholeStack(stack) {
  const line = (/** @type {Call} */ call) =>
    element("li", call.runtime ? "dim" : "", [
      element("span", { title: call.fullName }, call.name),
      element("span", { class: "dim", title: call.file || call.module }, ` ${callPlace(call)}`),
    ]);
  return element("ol", "stack", stack.flatMap(callsAt).map(line));
}

/**
 * @typedef {object} SiteLook
 * @property {string} figure What the site is ranked by.
 * @property {number} share From 0 to 1, for its bar.
 * @property {string} [color]
 * @property {Child} [picture]
 * @property {Child[]} facts Shown under its line.
 * @property {() => Child[]} [more] Shown under its stack.
 */

/**
 * @param {Site} site
 * @param {SiteLook} look
 */
export function siteRow(site, { figure, share, color, picture, facts, more }) {
  const owner = hasManyProcesses() && processTitle(processOf(site.upid));
  const spans = [...facts, owner].map((fact) => fact && element("span", {}, fact));
  const summary = element("summary", {}, [
    element("span", "figure", element("b", {}, figure), meter(share, 1, color)),
    element("span", "what", stackLine(site.stack, site.origin), element("span", "facts", spans)),
    picture,
  ]);
  const row = element("details", "site", summary);
  const open = () => row.append(element("div", "opened", wholeStack(site.stack), more?.()));
  row.addEventListener("toggle", open, { once: true });
  return row;
}

/**
 * The first rows, and a button for the rest.
 * @template Item
 * @param {Item[]} items
 * @param {(item: Item) => HTMLElement} row
 */
export function siteList(items, row) {
  const list = element("div", "sites", items.slice(0, ROWS_AT_FIRST).map(row));
  const rest = items.slice(ROWS_AT_FIRST);
  const more = button("more", `Show ${rest.length} more`, () => {
    const rows = rest.map(row);
    more.replaceWith(...rows);
    rows[0].querySelector("summary")?.focus();
  });
  if (rest.length) list.append(more);
  return list;
}

/**
 * What the sites that a list has no room for add up to.
 * @param {Amount} total
 * @param {Site[]} sites
 */
export function unlisted(total, sites) {
  return {
    bytes: total.bytes - d3.sum(sites, (site) => site.bytes),
    blocks: total.blocks - d3.sum(sites, (site) => site.blocks),
  };
}
