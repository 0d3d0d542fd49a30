// Call sites: one line each, which opens to the whole stack.
import { button, element, fill } from "../base/dom.js";
import { sumOf } from "../base/numbers.js";
import { placeValue } from "../base/place.js";
import { callPlace, callsAt, ownCalls, processOf, subjectOf } from "../base/report.js";
import { meter } from "./parts.js";
import { processLink } from "./processes.js";

/** @import { Child } from "../base/dom.js" */

const CALLERS_IN_A_LINE = 4;
const ROWS_AT_FIRST = 10;

/**
 * "parse_row csv.c:88 ← load ← main"
 * @param {Stacked} site
 */
export function stackLine(site) {
  const [first, ...rest] = ownCalls(site);
  const why = site.before_attach ? "From before the recording" : "No stack was recorded";
  if (!first) return element("span", "stack-line dim", why);
  const callers = rest.filter((call) => !call.runtime).slice(0, CALLERS_IN_A_LINE);
  return element("span", "stack-line", [
    element("b", {}, first.name),
    element("span", "dim", ` ${callPlace(first)}`),
    ...callers.map((call) => ` ← ${call.name}`),
  ]);
}

/**
 * @param {Call} call
 * @param {boolean} inFull
 */
function callItem(call, inFull) {
  const { name, fullName, file, line, module, runtime } = call;
  const place = inFull && file ? `${file}:${line} in ${module}` : callPlace(call);
  const parts = [
    element("span", {}, inFull ? fullName : name),
    element("span", "dim", ` ${place}`),
  ];
  return element("li", runtime ? "dim" : "", parts);
}

/** @param {Stacked} site */
export function wholeStack({ stack }) {
  const calls = stack.flatMap(callsAt);
  if (!calls.length) return undefined;
  const inFull = element("input", { type: "checkbox" });
  const items = () => calls.map((call) => callItem(call, inFull.checked));
  const list = element("ol", "stack", items());
  inFull.addEventListener("change", () => fill(list, items()));
  return element("div", {}, list, element("label", "in-full", inFull, "Whole names and paths"));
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
  const heap = site.heap !== "malloc" && element("span", "badge", site.heap);
  const owner =
    subjectOf(Number(placeValue("process"))).isWhole && processLink(processOf(site.upid));
  const spans = [...facts, heap, owner].map((fact) => fact && element("span", {}, fact));
  const summary = element("summary", {}, [
    element("span", "figure", element("b", {}, figure), meter(share, 1, color)),
    element("span", "what", stackLine(site), element("span", "facts", spans)),
    picture,
  ]);
  const row = element("details", "site", summary);
  const open = () => row.append(element("div", "opened", wholeStack(site), more?.()));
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
    bytes: total.bytes - sumOf(sites, (site) => site.bytes),
    blocks: total.blocks - sumOf(sites, (site) => site.blocks),
  };
}
