// The program's scopes, under the timeline: each thread's name, then a lane for each depth.
import { shape } from "../base/dom.js";
import { fitLabel } from "../base/labels.js";
import { mostOf } from "../base/numbers.js";
import { formatTime } from "../base/units.js";

/** @import { Scale } from "../base/numbers.js" */

const LANE_PX = 19;
const SCOPE_PADDING_PX = 5;

/** @param {Scope} scope */
function threadTitle({ thread, tid }) {
  return `${thread || "thread"} (${tid})`;
}

/**
 * @param {Scope} scope
 * @param {Scale} x
 * @param {number} top
 */
function scopeShape(scope, x, top) {
  const { name, time, duration } = scope;
  const left = x.pixel(Math.max(time, x.values[0]));
  const width = Math.max(x.pixel(Math.min(time + duration, x.values[1])) - left, 1);
  const room = width - 2 * SCOPE_PADDING_PX;
  return shape("g", { class: "scope", transform: `translate(${left},${top})` }, [
    shape("rect", { width, height: LANE_PX - 2, rx: 3 }),
    room > 0 && shape("text", { x: SCOPE_PADDING_PX, y: 13 }, fitLabel(name, room)),
    shape("title", {}, `${name}: ${formatTime(duration)} on ${threadTitle(scope)}`),
  ]);
}

/**
 * @param {Scope[]} scopes
 * @param {Scale} x
 */
export function laneShapes(scopes, x) {
  const [[from, to], [, width]] = [x.values, x.pixels];
  /** @type {Map<number, Scope[]>} */
  const threads = new Map();
  for (const scope of scopes.toSorted((a, b) => a.tid - b.tid))
    if (scope.time <= to && scope.time + scope.duration >= from)
      threads.get(scope.tid)?.push(scope) ?? threads.set(scope.tid, [scope]);

  let height = 0;
  const shapes = [...threads.values()].flatMap((own) => {
    const top = height;
    height += (mostOf(own, ({ depth }) => depth) + 2) * LANE_PX;
    return [
      shape("text", { class: "thread", y: top + 14 }, fitLabel(threadTitle(own[0]), width)),
      ...own.map((scope) => scopeShape(scope, x, top + (scope.depth + 1) * LANE_PX)),
    ];
  });
  return { shapes, height };
}
