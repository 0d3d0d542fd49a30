// One box that follows the pointer.
import { element, fill } from "../base/dom.js";

/** @import { Child } from "../base/dom.js" */

const TOOLTIP_GAP = 14;

/** @type {HTMLElement | undefined} */
let tooltip;

/**
 * @param {MouseEvent} pointer
 * @param {Child[]} content
 */
export function showTooltip({ clientX, clientY }, content) {
  tooltip ??= document.body.appendChild(element("div", { class: "tooltip", role: "tooltip" }));
  fill(tooltip, content);
  tooltip.hidden = false;
  tooltip.style.left = `${besidePointer(clientX, tooltip.offsetWidth, innerWidth)}px`;
  tooltip.style.top = `${besidePointer(clientY, tooltip.offsetHeight, innerHeight)}px`;
}

export function hideTooltip() {
  if (tooltip) tooltip.hidden = true;
}

/**
 * @param {number} pointer
 * @param {number} size
 * @param {number} room
 */
function besidePointer(pointer, size, room) {
  const fitsAfter = pointer + size + 2 * TOOLTIP_GAP < room;
  return fitsAfter ? pointer + TOOLTIP_GAP : Math.max(pointer - TOOLTIP_GAP - size, 0);
}
