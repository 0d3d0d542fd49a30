// Who keeps what alive: the dominator tree, and the path from a root to a site.
import { element } from "../base/dom.js";
import { sourceKey } from "../base/report.js";
import { formatBytes, formatCount } from "../base/units.js";
import { meter, table } from "./parts.js";
import { stackLine } from "./sites.js";
import { treeTable } from "./tree_table.js";

/** @import { TreeRow } from "./tree_table.js" */

/** A branch starts unfolded if it retains this much of the heap. */
const UNFOLDED_SHARE = 0.1;

const HOLDERS_SHOWN = 10;

const HOLDER_LABELS = {
  shared: "Held from several roots",
  lost: "Lost",
  unseen: "No holder was seen",
};

/**
 * @param {Retainers} retainers
 * @param {number} id
 */
function holderOf({ nodes }, id) {
  return /** @type {Holder} */ (nodes.find((node) => node.id === id));
}

/** @param {Holder} holder */
function holderLabel(holder) {
  const { kind, root } = holder;
  if (kind === "site") return stackLine(holder);
  const text = kind === "root" ? root?.description : HOLDER_LABELS[kind];
  return element("b", kind === "lost" ? "toned bad" : "", text);
}

/**
 * The chain of pointers from a root that carries most of the site, if the page has it.
 * @param {Retainers} retainers
 * @param {LeakSite} site
 */
export function holderPath(retainers, site) {
  const key = sourceKey(site);
  const path = retainers.paths.find(
    ({ node, verdict }) => verdict === site.verdict && sourceKey(holderOf(retainers, node)) === key,
  );
  const step = (/** @type {number} */ id) =>
    element("li", {}, holderLabel(holderOf(retainers, id)));
  return path && element("ol", "path", path.steps.map(step));
}

/**
 * "held by the global `g_server`, in g_server.audit_log"
 * @param {Held} site
 */
export function holderFact({ root, holders: [main] }) {
  if (!root) return undefined;
  const within = main && !root.description.includes(main.path) && element("code", {}, main.path);
  return element("span", {}, `held by ${root.description}`, within && ", most of it in ", within);
}

/**
 * A site's split between its holders, unless one holds it all.
 * @param {Held} site
 */
export function holderSplit({ holders }) {
  if (holders.length < 2) return [];
  const rows = holders
    .slice(0, HOLDERS_SHOWN)
    .map(({ path, bytes }) => [element("code", {}, path), formatBytes(bytes)]);
  const others = holders.slice(HOLDERS_SHOWN).reduce((sum, { bytes }) => sum + bytes, 0);
  if (others) rows.push(["Other holders", formatBytes(others)]);
  return [element("h3", {}, "Held from"), table(["Holder", ">Holds"], rows)];
}

/** @param {Retainers} retainers */
export function holderTree(retainers) {
  /** @type {TreeRow[]} */
  const roots = [];
  /** @type {TreeRow[]} */
  const rows = [];
  for (const { node, parent, bytes, retained_bytes: retained, retained_blocks } of retainers.tree) {
    const cells = [
      holderLabel(holderOf(retainers, node)),
      formatBytes(retained),
      meter(retained, retainers.bytes),
      formatCount(retained_blocks),
      bytes > 0 && formatBytes(bytes),
    ];
    const row = { cells, children: [], open: retained >= UNFOLDED_SHARE * retainers.bytes };
    rows.push(row);
    (parent === null ? roots : rows[parent].children).push(row);
  }
  return treeTable("Holders", ["Holder", ">Retains", "", ">Blocks", ">Itself"], roots);
}
