// Processes' names as links, and what is wrong with each.
import { element } from "../base/dom.js";
import { placeLink } from "../base/place.js";
import { hasManyProcesses, processes, processTitle } from "../base/report.js";
import { formatBytes } from "../base/units.js";
import { card, note } from "./parts.js";

/** @import { Child } from "../base/dom.js" */

/** @param {ProcessSummary} process */
export function processLink(process) {
  return placeLink({ process: process.upid }, processTitle(process));
}

/**
 * A text in which each "name (pid 7)" is a link.
 * @param {string} text
 * @returns {Child[]}
 */
export function withProcessLinks(text) {
  if (!hasManyProcesses()) return [text];
  return text.split(/(?<=\(pid \d+\))/).flatMap((part) => {
    const process = processesByConcern().find((each) => part.endsWith(processTitle(each)));
    return process ? [part.slice(0, -processTitle(process).length), processLink(process)] : [part];
  });
}

/** Those that lose or grow most come first, and the rest by their peak RSS. */
export function processesByConcern() {
  return processes.toSorted(
    (a, b) => b.lost_bytes + b.grown_bytes - (a.lost_bytes + a.grown_bytes),
  );
}

/** @param {ProcessSummary} process */
export function processBadges({ lost_bytes: lost, grown_bytes: grown, complete, ending }) {
  return [
    lost > 0 && element("span", "badge bad", `leaks ${formatBytes(lost)}`),
    grown > 0 && element("span", "badge bad", `grows by ${formatBytes(grown)}`),
    !complete && element("span", "badge warn", ending === "running" ? ending : "incomplete"),
  ];
}

/**
 * Above a view that can only show one process.
 * @param {Subject} subject
 */
export function largestNote({ process, isWhole }) {
  return (
    isWhole && note("This is the largest process, ", processLink(process), ". Press p for another.")
  );
}

/**
 * Whether its events were recorded. If not, its counts and its peak are no measurements.
 * @param {ProcessSummary} process
 */
export function hasHistory({ ending }) {
  return ending !== "scanned" && ending !== "untraced";
}

/** @param {ProcessSummary} process */
export function peakHeap(process) {
  return hasHistory(process) ? formatBytes(process.peak_bytes) : "unknown";
}

/** @param {ProcessSummary} process */
export function peakResident({ peak_resident_bytes: bytes }) {
  return bytes ? formatBytes(bytes) : "unknown";
}

/**
 * In place of a view that needs events.
 * @param {ProcessSummary} process
 */
export function noHistory(process) {
  const why =
    process.ending === "scanned"
      ? "was only scanned, so it has no history and no stacks. For those, use heapledger attach."
      : "could not be recorded, so nothing is known of its memory.";
  return card(null, element("p", {}, `${processTitle(process)} ${why}`));
}
