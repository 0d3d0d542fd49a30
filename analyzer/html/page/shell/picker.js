// Chooses one of up to thousands of processes.
import { button, element, fill, onKeys } from "../base/dom.js";
import { goTo } from "../base/place.js";
import { processes } from "../base/report.js";
import { formatCount, formatPlural } from "../base/units.js";
import { searchBox } from "../widgets/choice.js";
import { note } from "../widgets/parts.js";
import { peakHeap, peakResident, processBadges, processesByConcern } from "../widgets/processes.js";
import { openDialog } from "./dialog.js";

const MOST_PROCESSES_LISTED = 100;

/** @param {ProcessSummary} process */
function processOption(process) {
  const { name, pid, command } = process;
  const parts = [
    element("span", "who", [
      element("b", {}, name),
      element("span", "dim", ` pid ${pid} `),
      ...processBadges(process),
    ]),
    element("span", "dim", `${peakResident(process)} resident · ${peakHeap(process)} heap`),
    element("code", "dim", command),
  ];
  return button("option", parts, () => goTo({ process: process.upid }));
}

function wholeOption() {
  const label = element("b", {}, `All ${formatPlural(processes.length, "process")}`);
  return button("option", label, () => goTo({ process: undefined }));
}

/** @param {string} text In lower case. */
function processOptions(text) {
  const matching = processesByConcern().filter(({ pid, name, command }) =>
    `${pid} ${name} ${command}`.toLowerCase().includes(text),
  );
  const hidden = matching.length - MOST_PROCESSES_LISTED;
  return [
    !text && wholeOption(),
    ...matching.slice(0, MOST_PROCESSES_LISTED).map(processOption),
    hidden > 0 && note(`${formatCount(hidden)} smaller ones are not listed. Search to find them.`),
    !matching.length && note("No process matches."),
  ];
}

export function openPicker() {
  if (processes.length < 2) return;
  const list = element("div", "options", processOptions(""));
  const search = searchBox("Search by name, pid or argument", "", (text) =>
    fill(list, processOptions(text.toLowerCase())),
  );
  const dialog = openDialog("Processes: those in trouble, then the largest", search, list);
  const step = (/** @type {number} */ by) => {
    const stops = [search, ...list.querySelectorAll("button")];
    stops[stops.findIndex((stop) => stop === document.activeElement) + by]?.focus();
  };
  onKeys(dialog, { ArrowDown: () => step(1), ArrowUp: () => step(-1) });
  onKeys(search, { Enter: () => list.querySelector("button")?.click() });
  list.addEventListener("click", () => dialog.close(), { capture: true });
  search.focus();
}
