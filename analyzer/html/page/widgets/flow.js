// Draws the accounting graph, folded to its second level, as bands from owners to what they own.
import { element, onWidth } from "../base/dom.js";
import { formatBytes } from "../base/units.js";
import { fitLabel, seriesColor } from "./parts.js";

/** @import { FlowColumn, FlowLink, FlowNode } from "./flow_model.js" */

const FLOW = { bars: 240, gap: 20, top: 26, barWidth: 12, lastLabel: 190, labelGap: 6 };

/** @typedef {{x: number, y: number, height: number, color: string}} FlowPlace */

/**
 * Nodes follow the order of those to their left, so that few bands cross.
 * @param {FlowColumn[]} columns
 * @param {FlowLink[]} links
 * @param {number} pitch
 */
function placeNodes(columns, links, pitch) {
  const largest = d3.max(columns, ({ nodes }) => d3.sum(nodes, (node) => node.size)) || 1;
  /** @type {Map<FlowNode, FlowPlace>} */
  const places = new Map();
  const pull = (/** @type {FlowNode} */ node) =>
    d3.min(
      links,
      ({ left, right }) => (right === node ? places.get(left)?.y : undefined) ?? Number.MAX_VALUE,
    ) ?? 0;
  columns.forEach(({ nodes }, column) => {
    let y = FLOW.top + FLOW.gap / 2;
    nodes
      .toSorted((a, b) => pull(a) - pull(b))
      .forEach((node, i) => {
        const height = Math.max((FLOW.bars * node.size) / largest, 1);
        const color = column ? "var(--rest)" : seriesColor(i);
        places.set(node, { x: column * pitch, y, height, color });
        y += height + FLOW.gap;
      });
  });
  return places;
}

/**
 * Where each link meets one of its nodes, as [x, top, bottom]. Links that overlap share the room.
 * @param {FlowLink[]} links
 * @param {"left" | "right"} side
 * @param {(node: FlowNode) => FlowPlace} placeOf
 */
function linkEnds(links, side, placeOf) {
  return links.map((link, i) => {
    const node = link[side];
    const sum = (/** @type {FlowLink[]} */ some) =>
      d3.sum(some, (other) => (other[side] === node ? other.size : 0));
    const { x, y, height } = placeOf(node);
    const scale = height / Math.max(node.size, sum(links), 1);
    const top = y + sum(links.slice(0, i)) * scale;
    return [side === "left" ? x + FLOW.barWidth : x, top, top + Math.max(link.size * scale, 0.5)];
  });
}

/**
 * @param {number[]} from
 * @param {number[]} to
 */
function bandPath([x0, top0, bottom0], [x1, top1, bottom1]) {
  const middle = (x0 + x1) / 2;
  const forth = `M${x0},${top0}C${middle},${top0} ${middle},${top1} ${x1},${top1}`;
  return `${forth}V${bottom1}C${middle},${bottom1} ${middle},${bottom0} ${x0},${bottom0}z`;
}

/**
 * @param {d3.Selection<unknown>} svg
 * @param {FlowNode} node
 * @param {FlowPlace} place
 * @param {number} room For its label.
 */
function drawFlowNode(svg, { name, size }, { x, y, height, color }, room) {
  const figure = ` ${formatBytes(size)}`;
  const group = svg.append("g");
  group.append("title").text(`${name}:${figure}`);
  group.append("rect").attr({ x, y, height, width: FLOW.barWidth, rx: 2 }).style("fill", color);
  const label = group
    .append("text")
    .attr({ x: x + FLOW.barWidth + FLOW.labelGap, y: y + height / 2, dy: "0.35em" });
  label
    .append("tspan")
    .attr("class", "name")
    .text(fitLabel(name, room, figure.length));
  label.append("tspan").text(figure);
}

/**
 * @param {HTMLElement} holder
 * @param {FlowColumn[]} columns
 * @param {FlowLink[]} links
 */
function drawFlow(holder, columns, links) {
  const pitch = (holder.clientWidth - FLOW.lastLabel) / Math.max(columns.length - 1, 1);
  const places = placeNodes(columns, links, pitch);
  const placeOf = (/** @type {FlowNode} */ node) => /** @type {FlowPlace} */ (places.get(node));
  const sorted = links.toSorted(
    (a, b) => placeOf(a.left).y - placeOf(b.left).y || placeOf(a.right).y - placeOf(b.right).y,
  );
  const [lefts, rights] = [linkEnds(sorted, "left", placeOf), linkEnds(sorted, "right", placeOf)];
  holder.replaceChildren();
  const svg = d3.select(holder).append("svg");
  svg.attr(
    "height",
    d3.max([...places.values()], ({ y, height }) => y + height + FLOW.gap / 2) ?? 0,
  );
  sorted.forEach(({ left }, i) =>
    svg.append("path").attr("d", bandPath(lefts[i], rights[i])).style("fill", placeOf(left).color),
  );
  columns.forEach(({ title, nodes }, i) => {
    svg
      .append("text")
      .attr({ class: "heading", x: i * pitch, y: FLOW.top / 2 })
      .text(title);
    const room = (i + 1 < columns.length ? pitch : FLOW.lastLabel) - FLOW.barWidth - FLOW.labelGap;
    for (const node of nodes) drawFlowNode(svg, node, placeOf(node), room);
  });
}

/** @param {{columns: FlowColumn[], links: FlowLink[]}} flow */
export function flowDiagram({ columns, links }) {
  const holder = element("div", { class: "flow", role: "img", "aria-label": "Who owns what" });
  onWidth(holder, () => drawFlow(holder, columns, links));
  return element("div", "scrolls", holder);
}
