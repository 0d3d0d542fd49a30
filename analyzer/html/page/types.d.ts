// The data in the page. Reports have the keys of their `--json`, except that a stack is a list of
// indexes into `frames`. Times are nanoseconds from the start of the recording.

interface PageData {
  version: string;
  arguments: string; // The recording and the filters, as words of a shell command.
  filter: string | null;
  incomplete: boolean;
  running: boolean;
  estimated: boolean;
  warnings: string[];
  processes: ProcessSummary[]; // Highest peak RSS first.
  notable_mappers: number[]; // The upids of those that hold much in mappings of their own.
  findings: Finding[]; // Worst first.
  leaks: Leaks;
  growth: { finding: string; sites: GrowthSite[] };
  fragmentation: Fragmentation[];
  details: Details[];
  frames: { module: number; calls: PackedCall[] }[];
  strings: string[];
}

interface Finding {
  command: "leaks" | "growth" | "fragmentation";
  text: string;
  status: "trouble" | "unknown" | "clear";
  doubts: { reason: string; remedy: string }[];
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

interface Site extends Amount {
  upid: number;
  stack: Stack;
  /** The place of the origin among the calls of the stack. */
  origin: number | null;
}

interface ProcessSummary {
  upid: number;
  pid: number;
  name: string;
  command: string;
  complete: boolean;
  ending: "exit" | "exec" | "stopped" | "untraced" | "sudden" | "running" | "unknown" | "scanned";
  exit_status: number | null;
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
  scopes: Scope[];
  omitted_scopes: number;
  peak_sites: Site[];
  categories: Categories[];
  graphs: Graph[];
  retainers?: Retainers;
}

interface FlameData {
  // For each: its parent, a frame or -1, the call at that frame, and 1 if it spans several lines.
  boxes: number[];
  measures: Record<Measure, Sums>;
  changes: Sums[]; // To the live bytes, from each moment to the next.
}

interface Timeline {
  times: number[];
  brief_highs: number[]; // The highs that no sample shows, with 0 elsewhere.
  categories: { path: string | null; values: number[] }[];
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

interface Leaks {
  finding: string;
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
  reason?: "unseen_roots" | "interior_pointer";
  held_bytes?: number;
  held_blocks?: number;
  holds?: Site[];
}

interface Holder {
  id: number;
  kind: "shared" | "lost" | "unseen" | "root" | "site";
  root?: { description: string };
  stack: Stack;
  origin: number | null;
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
  bytes_per_second: number;
  start_ns: number;
  end_ns: number;
  live_bytes: number;
  stacks: number;
  curve: number[];
}

// ---- Resident memory, categories and the accounting graph ----

interface Fragmentation {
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

interface Graph extends MomentName {
  finding: string;
  moment: string;
  time_ns: number;
  total_bytes: number;
  nodes: GraphNode[];
  edges: { source: number; target: number }[];
}

interface GraphNode {
  id: number;
  parent: number | null;
  name: string;
  path: string;
  size: number;
  effective_size: number;
  blocks: number;
  stack?: Stack;
  origin?: number | null;
}
