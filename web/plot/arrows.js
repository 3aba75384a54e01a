// Paints arrows. A comparison has one from each point of the base run to its twin in the new one.

import { between } from './space.js';

/**
 * @import { Mark, Scene } from '../model/scene.js'
 * @import { Frame } from './chart.js'
 * @import { Spot } from './marks.js'
 * @import { Pixel } from './pen.js'
 * @import { Space } from './space.js'
 */

const HEAD = { length: 9, halfWidth: 3.5 }; // pixels
const GAP = 2; // pixels between an arrow and its marks
const ARROWS_MAX = 200;

/**
 * Each change's marks. A change that sums several marks of one label has no place of its own.
 * @param {Scene} scene @param {Comparison} comparison
 * @returns {{change: Change, base?: Mark, next?: Mark}[]}
 */
export function marksOfChanges({ marks }, comparison) {
  const byIndex = new Map(marks.map((mark) => [`${mark.series.data.run.id} ${mark.point.index}`, mark]));
  /** @param {Run} run @param {ComparedSide} [side] */
  const markOf = (run, side) => {
    const mark = byIndex.get(`${run.id} ${side?.index}`);
    return mark?.point.seconds === side?.seconds ? mark : undefined;
  };
  return comparison.changes.map((change) => ({ change, base: markOf(comparison.base, change.base), next: markOf(comparison.new, change.new) }));
}

/**
 * @param {import('./pen.js').Pen} pen @param {Pixel[]} centres of the marks that it joins
 * @param {number[]} radii of those @param {import('./pen.js').Stroke} stroke
 * @returns {Pixel[] | undefined} its tail and tip, unless it had no room
 */
export function paintArrow(pen, [from, to], radii, stroke) {
  const length = Math.hypot(to[0] - from[0], to[1] - from[1]);
  const [start, end] = [radii[0] + GAP, length - radii[1] - GAP];
  if (end - start < HEAD.length / 2) return undefined;
  const [tail, neck, tip] = [start, Math.max(end - HEAD.length, start), end].map((distance) => between(from, to, distance / length));
  const across = [(from[1] - to[1]) / length, (to[0] - from[0]) / length].map((part) => part * HEAD.halfWidth);
  const barbs = [1, -1].map((side) => /** @type {Pixel} */ ([neck[0] + side * across[0], neck[1] + side * across[1]]));
  pen.line([tail, neck], stroke);
  pen.area([tip, ...barbs], stroke.colour, stroke.opacity ?? 1);
  return [tail, tip];
}

/** @param {Frame} frame @param {Space} space @param {Spot[]} spots @param {ReturnType<typeof marksOfChanges>} pairs */
export function paintArrows({ pen, at, theme }, space, spots, pairs) {
  const radii = new Map(spots.map(({ mark, radius }) => [mark, radius]));
  const stroke = { colour: theme.ink, width: 1.5, opacity: 0.8 };
  for (const { base, next } of pairs.slice(0, ARROWS_MAX)) {
    if (!base?.isPlotted || !next?.isPlotted) continue;
    const ends = paintArrow(pen, [at(base.x, base.y), at(next.x, next.y)], [radii.get(base) ?? 0, radii.get(next) ?? 0], stroke);
    if (ends && radii.has(base) && radii.has(next)) space.takeLine(ends[0], ends[1]);
  }
}
