import { element } from "../base/dom.js";
import { detailsOf } from "../base/report.js";
import { formatBytes, formatCount } from "../base/units.js";
import { flowDiagram } from "../widgets/flow.js";
import { foldGraph } from "../widgets/flow_model.js";
import { momentSwitch } from "../widgets/moment_switch.js";
import { card, meter, note } from "../widgets/parts.js";
import { stackLine } from "../widgets/sites.js";
import { treeTable } from "../widgets/tree_table.js";

/** @import { TreeRow } from "../widgets/tree_table.js" */

/** @param {Graph} graph */
function nodeTable({ nodes, edges, total_bytes: total }) {
  const targets = new Map(edges.map(({ source, target }) => [source, nodes[target].path]));
  /** @type {TreeRow[]} */
  const rows = nodes.map(
    ({ id, parent, name, stack, origin, size, effective_size: effective, blocks }) => ({
      cells: [
        stack ? stackLine(stack, origin) : name,
        formatBytes(size),
        formatBytes(effective),
        meter(effective, total),
        blocks > 0 && formatCount(blocks),
        element("span", "dim", targets.get(id)),
      ],
      children: [],
      open: parent === null,
    }),
  );
  /** @type {TreeRow[]} */
  const roots = [];
  for (const { id, parent } of nodes.toSorted((a, b) => b.effective_size - a.effective_size))
    (parent === null ? roots : rows[parent].children).push(rows[id]);
  return treeTable("Nodes", ["Node", ">Size", ">Effective", "", ">Blocks", "Owns"], roots);
}

/** @param {Graph} graph */
function graphCards(graph) {
  if (!graph.nodes.length) return [];
  const bands = "A band joins two views of the same bytes.";
  const effective = "Effective sizes count each byte once: it is charged to its last owner.";
  return [
    card("Who owns what", note(bands), flowDiagram(foldGraph(graph))),
    card("Every node", note(effective), nodeTable(graph)),
  ];
}

/** @param {ProcessSummary} process */
export function graphView(process) {
  return momentSwitch("graph", detailsOf(process)?.graphs, process, graphCards);
}
