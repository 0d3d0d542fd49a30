// The data in the page. Reports have the keys of their `--json`, except that a stack is a list of
// indexes into `frames`. Times are nanoseconds from the start of the recording.

interface PageData {
  version: string;
  // For commands that give the same figures, as words of a shell command.
  recording: string;
  options: string[];
  suppressions: string[];
  filter: string | null;
  incomplete: boolean;
  running: boolean;
  estimated: boolean;
  warnings: string[];
  processes: ProcessFigures[]; // Highest peak RSS first.
  process_facts: ProcessFacts[]; // In the same order.
  reports: Reports[]; // The first is about the whole recording.
  details: Details[];
  frames: { module: number; calls: PackedCall[] }[];
  strings: string[];
}

/** What the views are about. Those that can only show one process show the largest of the whole. */
interface Subject {
  process: ProcessSummary;
  isWhole: boolean; // Never in a recording of one process.
}

interface Reports {
  upid: number; // 0 for several processes.
  findings: Finding[]; // Worst first.
  // In both lists, the first is at the moment that the command picks by itself.
  leaks: Leaks[];
  fragmentation?: Fragmentation[];
  growth: Judged & { finding: string; sites: GrowthSite[] };
}

interface Judged {
  status: "trouble" | "unknown" | "clear";
  doubts: { reason: string; remedy: string; routine: boolean }[];
}

interface Finding extends Judged {
  command: "leaks" | "growth" | "fragmentation";
  text: string;
  upid?: number;
}

type Stack = number[];
type PackedCall = [name: number, fullName: number, file: number, line: number, runtime: boolean];

interface Call {
  name: string;
  fullName: string;
  file: string;
  line: number;
  module: string;
  runtime: boolean;
}

interface Amount {
  bytes: number;
  blocks: number;
}

interface Stacked {
  stack: Stack;
  origin: number | null; // Its place among the calls of the stack.
  before_attach?: boolean;
}

interface Site extends Amount, Stacked {
  upid: number;
  heap: string;
}

type ProcessSummary = ProcessFigures & ProcessFacts;

interface ProcessFacts {
  selector: string; // What --pid takes for it alone.
  joined_late: boolean;
  lacks_blocks: boolean; // It was only scanned, and its heap could not be walked.
  maps_much: boolean;
  lost_bytes: number;
  grown_bytes: number;
}

interface ProcessFigures {
  upid: number;
  pid: number;
  name: string;
  command: string;
  complete: boolean;
  ending:
    | "exit"
    | "exec"
    | "stopped"
    | "untraced"
    | "sudden"
    | "running"
    | "unknown"
    | "detached"
    | "scanned";
  exit_status: number | null;
  detail_from_ns: number; // 0 unless events were folded away.
  start_ns: number;
  end_ns: number;
  allocations: number;
  allocated_bytes: number;
  temporary_allocations: number;
  peak_resident_bytes: number;
  peak_bytes: number;
  peak_ns: number;
  live_bytes: number;
  live_blocks: number;
  mmap: { peak_bytes: number };
}

// ---- Timeline and flame graphs ----

type Direction = "top_down" | "bottom_up";
type Measure = "peak" | "lost" | "live" | "bytes" | "count" | "temporary";
type Sums = number[]; // box, its own value, box, its own value, ...

interface Details extends Record<Direction, FlameData> {
  upid: number;
  timeline: Timeline;
  moments: PageMoment[];
  omitted_moments: number;
  omitted_highs: number;
  scopes: Scope[];
  omitted_scopes: number;
  peak_sites: Site[];
  categories: Categories[];
  terms?: Terms; // Unless the flame graphs leave nothing out.
}

interface Weights {
  measures: Record<Measure, Sums>;
  changes: Sums[]; // To the live bytes, from each moment to the next.
}

interface FlameData extends Weights {
  boxes: number[]; // For each: its parent, a frame or -1, and the call at that frame.
  lines: [box: number, ...lines: number[]][]; // Of those that have several.
}

/** The true totals of functions, files and modules. */
interface Terms extends Weights {
  names: number[]; // In `strings`, heaviest first.
  omitted: number;
  timed: number; // How many of them are in `changes`.
  highest: Sums; // At no moment do they have more.
}

interface Timeline {
  times: number[];
  brief_highs: number[]; // The highs that no sample shows, with 0 elsewhere.
  // Where other layers are parts of a category, its `values` leave those out.
  categories: { path: string | null; values: number[]; deep_values?: number[] }[];
  resident: [time: number, bytes: number][];
}

interface MomentName {
  kind: "event" | "peak" | "mark" | "snapshot" | "end";
  name?: string;
  number: number;
  at: string; // What --at takes for it, as a word of a shell command.
}

interface PageMoment extends MomentName, Amount {
  sample: number;
  time: number;
  resident_bytes: number;
}

interface Scope {
  name: string;
  time: number;
  duration: number;
  depth: number;
  tid: number;
  thread: string;
}

// ---- Leaks and growth ----

type Verdict = "lost" | "indirect" | "possible" | "unchecked" | "reachable";

interface Leaks extends Judged, Partial<MomentName> {
  finding: string;
  has_verdicts: boolean;
  retainers?: Retainers;
  totals: Record<Verdict, Amount>;
  sites: LeakSite[];
  suppressed: Amount;
  suppressions: (Amount & { pattern: string; origin: string; used: boolean })[];
}

/** The root that holds most of a site, and its split between holders, largest first. */
interface Held {
  root?: { description: string };
  holders: { path: string; bytes: number }[];
}

interface LeakSite extends Site, Held {
  verdict: Verdict;
  runtime: boolean;
  type?: string | null;
  cycle?: string[] | null;
  reason?: "unseen_roots" | "interior_pointer";
  held_bytes?: number;
  held_blocks?: number;
  holds?: Site[];
}

interface Holder extends Stacked {
  id: number;
  kind: "shared" | "lost" | "unseen" | "root" | "site";
  root?: { description: string };
}

interface Retainers {
  bytes: number;
  nodes: Holder[];
  tree: {
    node: number;
    parent: number | null;
    bytes: number;
    retained_bytes: number;
    retained_blocks: number;
  }[];
  paths: { node: number; verdict: Verdict; steps: number[] }[];
}

interface GrowthSite extends Site, Held {
  lost_bytes: number | null;
  holder_advice: string | null;
  rate: string | null;
  start_ns: number;
  end_ns: number;
  live_bytes: number;
  stacks: number;
  curve: number[];
}

// ---- Resident memory, categories and the accounting graph ----

interface Fragmentation extends Judged, Partial<MomentName> {
  upid: number;
  finding: string;
  moment: { description: string };
  measured: boolean;
  resident_bytes: number;
  untouched_bytes: number;
  swapped_bytes: number;
  ledger: LedgerRow[];
  advice: { bytes: number; text: string }[];
  pinning: PinningSite[];
  resident_sites: (Site & { resident_bytes: number })[];
  page_map: PageMap;
}

interface LedgerRow {
  key: string;
  title: string;
  bytes: number;
}

interface PinningSite extends Site {
  pinned_bytes: number;
}

interface PageMap {
  cell_bytes: number;
  strips: PageStrip[];
}

interface PageStrip extends Record<"used" | "pinned" | "free", number[]> {
  start: number;
  end: number;
  arena: number;
}

interface Categories extends MomentName {
  finding: string;
  moment: string;
  live_bytes: number;
  categories: Category[]; // Each before its children.
  graph: { nodes: GraphNode[] };
}

interface Category {
  name: string;
  depth: number;
  shallow_bytes: number;
  shallow_blocks: number;
  deep_bytes: number;
  deep_blocks: number;
  peak_bytes: number;
  sites: Site[];
}

interface GraphNode {
  id: number;
  parent: number | null;
  name: string;
  path: string;
  size: number;
  blocks: number;
}
