// The RSS ledger: one bar, and the rows that add up to it.
import { element } from "../base/dom.js";
import { formatBytes, formatPercent } from "../base/units.js";
import { swatch, table } from "./parts.js";

/**
 * The heap's rows match the page map.
 * @type {Record<string, string>}
 */
const LEDGER_COLORS = {
  live: "var(--series-0)",
  overhead: "var(--series-6)",
  pinned: "var(--series-4)",
  trimmable: "var(--free)",
  kept: "var(--series-1)",
  unsplit: "var(--series-1)",
  mappings: "var(--series-3)",
  pymalloc: "var(--series-2)",
  go_heap: "var(--series-2)",
  stacks: "var(--series-5)",
  globals: "var(--series-7)",
  files: "var(--rest)",
  recorder: "var(--dim)",
};

/** @param {LedgerRow} row */
function rowColor({ key }) {
  return LEDGER_COLORS[key] ?? "var(--line)";
}

/** @param {Fragmentation} fragmentation */
export function ledgerBar({ ledger }) {
  const part = (/** @type {LedgerRow} */ row) => {
    const made = element("span", { title: `${row.title}: ${formatBytes(row.bytes)}` });
    made.style.flexGrow = String(row.bytes);
    made.style.background = rowColor(row);
    return made;
  };
  const parts = ledger.filter((row) => row.bytes).map(part);
  return element("div", { class: "ledger-bar", "aria-hidden": true }, parts);
}

/** @param {Fragmentation} fragmentation */
export function ledgerTable({ ledger, resident_bytes: resident }) {
  const rows = ledger
    .filter((row) => row.bytes)
    .map((row) => [
      element("span", {}, swatch(rowColor(row)), row.title),
      formatBytes(row.bytes),
      formatPercent(row.bytes, resident),
    ]);
  const total = ["Resident", formatBytes(resident), ""].map((text) => element("b", {}, text));
  return table(["Row", ">Size", ">Share"], [...rows, total]);
}
