// Chooses one of up to thousands of processes.
import { button, element, fill, onKeys } from "../base/dom.js";
import { goTo } from "../base/place.js";
import { report } from "../base/report.js";
import { formatBytes, formatCount, formatPlural } from "../base/units.js";
import { searchBox } from "../widgets/choice.js";
import { note } from "../widgets/parts.js";
import { openDialog } from "./dialog.js";

const MOST_PROCESSES_LISTED = 100;

/** @param {ProcessSummary} process */
function processOption(process) {
  const { name, pid, command, complete, ending } = process;
  const { peak_resident_bytes: resident, peak_bytes: heap } = process;
  const parts = [
    element("span", "who", [
      element("b", {}, name),
      element("span", "dim", ` pid ${pid} `),
      !complete && element("span", "badge warn", ending === "running" ? ending : "incomplete"),
    ]),
    element("span", "dim", `${formatBytes(resident)} resident · ${formatBytes(heap)} heap`),
    element("code", "dim", command),
  ];
  return button("option", parts, () => goTo({ process: process.upid, moment: undefined }));
}

/** @param {string} text In lower case. */
function processOptions(text) {
  const matching = report.processes.filter(({ pid, name, command }) =>
    `${pid} ${name} ${command}`.toLowerCase().includes(text),
  );
  const hidden = matching.length - MOST_PROCESSES_LISTED;
  return [
    ...matching.slice(0, MOST_PROCESSES_LISTED).map(processOption),
    hidden > 0 && note(`${formatCount(hidden)} smaller ones are not listed. Search to find them.`),
    !matching.length && note("No process matches."),
  ];
}

export function openPicker() {
  const list = element("div", "options", processOptions(""));
  const search = searchBox("Search by name, pid or argument", (text) =>
    fill(list, processOptions(text)),
  );
  const count = formatPlural(report.processes.length, "process");
  const dialog = openDialog(`${count}, by peak resident memory`, search, list);
  const step = (/** @type {number} */ by) => {
    const stops = [search, ...list.querySelectorAll("button")];
    stops[stops.findIndex((stop) => stop === document.activeElement) + by]?.focus();
  };
  onKeys(dialog, { ArrowDown: () => step(1), ArrowUp: () => step(-1) });
  onKeys(search, { Enter: () => list.querySelector("button")?.click() });
  list.addEventListener("click", () => dialog.close());
  search.focus();
}
