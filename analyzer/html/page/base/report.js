// The data that `heapledger html` put in the page.

/** @type {PageData} */
export const report = JSON.parse(document.getElementById("data")?.textContent ?? "");

/** @type {ProcessSummary[]} Highest peak RSS first. */
export const processes = report.processes.map((process, i) => ({
  ...process,
  ...report.process_facts[i],
}));

const processesByUpid = new Map(processes.map((process) => [process.upid, process]));

/**
 * The process of that id, or else the largest.
 * @param {number} upid
 */
export function processOf(upid) {
  return processesByUpid.get(upid) ?? processes[0];
}

/**
 * What the views are about: the process of that id, or else the whole recording.
 * @param {number} upid
 * @returns {Subject}
 */
export function subjectOf(upid) {
  return { process: processOf(upid), isWhole: hasManyProcesses() && !processesByUpid.has(upid) };
}

/**
 * Unless the page has no room for them.
 * @param {Subject} subject
 */
export function reportsOf({ process, isWhole }) {
  return isWhole ? report.reports[0] : partFor(report.reports, process);
}

export function hasManyProcesses() {
  return processesByUpid.size > 1;
}

/** @param {ProcessSummary} process */
export function processTitle(process) {
  return `${process.name} (pid ${process.pid})`;
}

/**
 * The element of a per-process list that is about `process`, if the page has room for it.
 * @template {{upid: number}} Part
 * @param {Part[]} parts
 * @param {ProcessSummary} process
 */
function partFor(parts, process) {
  return parts.find((part) => part.upid === process.upid);
}

/** @param {ProcessSummary} process */
export function detailsOf(process) {
  return partFor(report.details, process);
}

/** @type {Call[][]} */
const unpackedFrames = [];

/**
 * The calls at a frame, innermost first. They are shared, so they must not be changed.
 * @param {number} index
 * @returns {Call[]}
 */
export function callsAt(index) {
  const { strings, frames } = report;
  const { module, calls } = frames[index];
  unpackedFrames[index] ??= calls.map(([name, fullName, file, line, runtime]) => ({
    name: strings[name],
    fullName: strings[fullName],
    file: strings[file],
    line,
    module: strings[module],
    runtime,
  }));
  return unpackedFrames[index];
}

/**
 * "parse.c:88", or else the module, unless the call is named after that.
 * @param {Call} call
 * @param {number[]} lines
 */
export function callPlace({ name, file, line, module }, lines = [line]) {
  if (!file) return name.startsWith(`${module}+0x`) ? "" : module;
  return file.slice(file.lastIndexOf("/") + 1) + (line ? `:${lines.join(", ")}` : "");
}

/**
 * A stack's calls, from its origin.
 * @param {Stacked} site
 */
export function ownCalls({ stack, origin }) {
  return stack.flatMap(callsAt).slice(origin ?? 0);
}

/**
 * The same for stacks that read the same.
 * @param {Stacked} site
 */
export function sourceKey({ stack }) {
  return JSON.stringify(stack.flatMap(callsAt));
}
