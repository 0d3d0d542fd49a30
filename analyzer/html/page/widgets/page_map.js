// The heap's address space as a grid. Each cell fills from the bottom with what is resident in it.
import { element, fill, onWidth, shape } from "../base/dom.js";
import { sumOf } from "../base/numbers.js";
import { formatBytes, formatPlural } from "../base/units.js";
import { note, pair, swatch } from "./parts.js";
import { hideTooltip, showTooltip } from "./tooltip.js";

/** @type {{key: "used" | "pinned" | "free", label: string, color: string}[]} */
const PAGE_FILLS = [
  { key: "used", label: "Live blocks", color: "var(--series-0)" },
  { key: "pinned", label: "Free, but pinned", color: "var(--series-4)" },
  { key: "free", label: "Free pages", color: "var(--free)" },
];

const CELL_PX = 11;
const CELL_PITCH_PX = 12;
const MOST_STRIPS = 64;

/** @param {number} address */
function formatAddress(address) {
  return `0x${address.toString(16)}`;
}

/**
 * @param {HTMLElement} holder
 * @param {PageStrip} strip
 * @param {number} cellBytes
 */
function drawStrip(holder, strip, cellBytes) {
  const columns = Math.max(Math.floor(holder.clientWidth / CELL_PITCH_PX), 1);
  const bar = (/** @type {number} */ cell, /** @type {number} */ bytes) => {
    const height = bytes && Math.max((CELL_PX * bytes) / cellBytes, 1);
    const bottom = Math.floor(cell / columns) * CELL_PITCH_PX + CELL_PX;
    return `M${(cell % columns) * CELL_PITCH_PX},${bottom}h${CELL_PX}v${-height}h${-CELL_PX}z`;
  };
  const svg = shape("svg", { height: Math.ceil(strip.used.length / columns) * CELL_PITCH_PX });
  const paint = (/** @type {string} */ color, /** @type {(cell: number) => number} */ level) => {
    const d = strip.used.map((_, cell) => bar(cell, level(cell))).join("");
    svg.appendChild(shape("path", { d })).style.fill = color;
  };
  fill(holder, svg);
  paint("var(--sunken)", () => cellBytes);
  for (let fills = PAGE_FILLS; fills.length; fills = fills.slice(0, -1))
    paint(fills[fills.length - 1].color, (cell) => sumOf(fills, ({ key }) => strip[key][cell]));
}

/**
 * @param {MouseEvent} event
 * @param {HTMLElement} holder
 * @param {PageStrip} strip
 * @param {number} cellBytes
 */
function describeCell(event, holder, strip, cellBytes) {
  const { left, top, width } = holder.getBoundingClientRect();
  const [column, row, columns] = [event.clientX - left, event.clientY - top, width].map((pixels) =>
    Math.floor(pixels / CELL_PITCH_PX),
  );
  const cell = row * columns + column;
  if (column >= columns || !(cell in strip.used)) return hideTooltip();
  const rows = PAGE_FILLS.map(({ key, label, color }) =>
    pair(color, label, formatBytes(strip[key][cell])),
  );
  showTooltip(event, [element("code", {}, formatAddress(strip.start + cell * cellBytes)), ...rows]);
}

/**
 * @param {PageStrip} strip
 * @param {number} cellBytes
 */
function stripFigure(strip, cellBytes) {
  const sums = PAGE_FILLS.map(({ key, label }) => `${label}: ${formatBytes(sumOf(strip[key]))}`);
  const holder = element("div", { class: "cells", role: "img", "aria-label": sums.join(". ") });
  onWidth(holder, () => drawStrip(holder, strip, cellBytes));
  holder.addEventListener("mousemove", (event) => describeCell(event, holder, strip, cellBytes));
  holder.addEventListener("mouseleave", hideTooltip);
  const where = `${formatBytes(strip.end - strip.start)} from ${formatAddress(strip.start)}`;
  return element("div", {}, element("small", "dim", `Arena ${strip.arena}, ${where}`), holder);
}

/** @param {PageMap} map */
export function pageMap({ strips, cell_bytes: cellBytes }) {
  const keys = [...PAGE_FILLS, { label: "Not resident", color: "var(--sunken)" }];
  const legend = keys.map(({ label, color }) => element("span", {}, swatch(color), label));
  const bySize = strips.toSorted((a, b) => b.used.length - a.used.length);
  const smaller = new Set(bySize.slice(MOST_STRIPS));
  return [
    element("div", "legend", legend, element("span", {}, `A cell is ${formatBytes(cellBytes)}.`)),
    ...strips.filter((strip) => !smaller.has(strip)).map((strip) => stripFigure(strip, cellBytes)),
    smaller.size > 0 && note(`Not drawn: ${formatPlural(smaller.size, "smaller region")}.`),
  ];
}
