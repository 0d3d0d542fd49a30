// Folds an accounting graph to the nodes of its second level, in columns from owners to owned.

/** @typedef {{name: string, size: number}} FlowNode */
/** @typedef {{title: string, nodes: FlowNode[]}} FlowColumn */
/** @typedef {{left: FlowNode, right: FlowNode, size: number}} FlowLink */

/** The ledger's rows own mappings too, so they face them from the other side. */
const FLOW_COLUMNS = ["categories", "pools", "heaps", "mappings", "resident"];
const MOST_FLOW_NODES = 8;

/**
 * The ancestor of a node that lies just under a root, or the node itself if it is no deeper.
 * @param {GraphNode[]} nodes
 * @param {number} id
 * @returns {GraphNode}
 */
function secondLevel(nodes, id) {
  const { parent } = nodes[id];
  return parent === null || nodes[parent].parent === null ? nodes[id] : secondLevel(nodes, parent);
}

/**
 * @param {GraphNode} node
 * @param {Set<GraphNode>} pools
 */
function columnOf(node, pools) {
  return pools.has(node) ? "pools" : node.path.split("/")[0];
}

/**
 * The largest nodes, and one for the rest. It notes in `folded` what became of each.
 * @param {GraphNode[]} members
 * @param {Map<GraphNode, FlowNode>} folded
 */
function foldColumn(members, folded) {
  const ranked = members.toSorted((a, b) => b.size - a.size);
  const smaller = ranked.length > MOST_FLOW_NODES ? ranked.splice(MOST_FLOW_NODES - 1) : [];
  const rest = { name: `${smaller.length} more`, size: d3.sum(smaller, (node) => node.size) };
  for (const node of ranked) folded.set(node, node);
  for (const node of smaller) folded.set(node, rest);
  return smaller.length ? [...ranked, rest] : ranked;
}

/** @param {Graph} graph */
export function foldGraph({ nodes, edges }) {
  const ends = edges.map(({ source, target }) =>
    [source, target].map((id) => secondLevel(nodes, id)),
  );
  const inHeaps = (/** @type {GraphNode} */ node) => node.path.startsWith("heaps/");
  const pools = new Set(ends.filter((both) => both.every(inHeaps)).map(([owner]) => owner));
  const groups = nodes.filter(
    (node) => node.size && node.parent !== null && secondLevel(nodes, node.id) === node,
  );
  /** @type {Map<GraphNode, FlowNode>} */
  const folded = new Map();
  const columns = FLOW_COLUMNS.map((title) => {
    const members = groups.filter((node) => columnOf(node, pools) === title);
    return { title, nodes: foldColumn(members, folded) };
  });

  /** @type {FlowLink[]} */
  const links = [];
  ends.forEach((both, i) => {
    const [from, to] = both.map((node) => FLOW_COLUMNS.indexOf(columnOf(node, pools)));
    const [left, right] = (from < to ? both : both.toReversed()).map((node) => folded.get(node));
    if (from === to || !left || !right) return;
    const { size } = nodes[edges[i].source];
    const known = links.find((link) => link.left === left && link.right === right);
    if (known) known.size += size;
    else links.push({ left, right, size });
  });
  return { columns: columns.filter((column) => column.nodes.length), links };
}
