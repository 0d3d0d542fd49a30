import { placeValue, remember } from "../base/place.js";
import { detailsOf, reportsOf } from "../base/report.js";
import { formatBytes, formatPlural } from "../base/units.js";
import { FlamePanel } from "../flame/panel.js";
import { choice } from "../widgets/choice.js";
import { leftOut } from "../widgets/commands.js";
import { lead } from "../widgets/judgement.js";
import { card } from "../widgets/parts.js";
import { hasHistory, largestNote, noHistory } from "../widgets/processes.js";

/** @type {Record<Measure, {label: string, title: string, noun?: string}>} */
const MEASURES = {
  peak: { label: "Peak", title: "What was live at the peak of the heap" },
  lost: { label: "Lost", title: "What the scan found lost, directly or indirectly" },
  live: { label: "Live", title: "What was still allocated at the end" },
  bytes: { label: "Allocated", title: "Every byte that was allocated, freed or not" },
  count: { label: "Count", title: "Every allocation, freed or not", noun: "allocation" },
  temporary: {
    label: "Temporary",
    title: "Allocations freed before their thread made another",
    noun: "allocation",
  },
};

/**
 * @param {Measure} measure
 * @returns {import("../flame/panel.js").FlameValues}
 */
function measureValues(measure) {
  const { noun } = MEASURES[measure];
  return {
    sums: (weights) => [weights.measures[measure]],
    format: (value) => (noun ? formatPlural(value, noun) : formatBytes(value)),
  };
}

/**
 * With no scan, an empty graph of lost bytes would pass for an all-clear.
 * @param {ProcessSummary} process
 */
function knownMeasures(process) {
  const hasVerdicts = reportsOf({ process, isWhole: false })?.leaks[0].has_verdicts;
  const all = /** @type {Measure[]} */ (Object.keys(MEASURES));
  return all.filter((measure) => measure !== "lost" || hasVerdicts);
}

/** @param {Subject} subject */
export function flameView(subject) {
  const { process } = subject;
  if (!hasHistory(process)) return [largestNote(subject), noHistory(process)];
  const details = detailsOf(process);
  if (!details) return [leftOut(process)];
  const measures = knownMeasures(process);
  const first = measures.find((measure) => measure === placeValue("measure")) ?? "peak";
  const title = lead(MEASURES[first].title);

  /** @type {[Measure, string][]} */
  const options = measures.map((measure) => [measure, MEASURES[measure].label]);
  const control = choice("Measure", options, first, (measure) => {
    remember({ measure });
    title.textContent = MEASURES[measure].title;
    panel.show(measureValues(measure));
  });
  const panel = new FlamePanel(details, measureValues(first), control);
  return [largestNote(subject), title, card(null, panel.element)];
}
