// Where the lines of a roofline lie, in the units of its axes.

import { ceilingKey } from './scene.js';

/**
 * @import { Mark, Roof, Scene } from './scene.js'
 *
 * @typedef {object} GuideStop a circle on the guide above a mark
 * @property {string} name
 * @property {number} gflops
 * @property {number} ratio to the mark
 * @property {Roof} [roof]
 * @property {Verdict} [verdict] if this is the point's limit
 * @property {number} [drawnGflops] where the line of that limit is drawn, if that is elsewhere
 *
 * @typedef {Pick<Mark, 'x' | 'y' | 'shortName'> & Partial<Pick<Mark, 'point' | 'series'>>} Guided
 */

/** Ratios that are this close read as the same. */
const SAME_RATIO = 1.005;

/** @param {Roof} roof */
export const fastestSlope = (roof) => Math.max(...roof.slopes.map(({ gbps }) => gbps));

/** @param {Roof} roof */
const slowestSlope = (roof) => Math.min(...roof.slopes.map(({ gbps }) => gbps));

/** The intensities between which it depends on the level what bounds a point. @param {Roof[]} roofs */
export function mixedRegion(roofs) {
  const peaks = roofs.flatMap((roof) => roof.peaks.map(({ gflops }) => gflops));
  return {
    from: Math.min(...peaks) / Math.max(...roofs.map(fastestSlope)),
    to: Math.max(...peaks) / Math.min(...roofs.map(slowestSlope)),
  };
}

/** @param {number} value */
const octaveBelow = (value) => 2 ** Math.floor(Math.log2(value));
/** @param {number} value */
const octaveAbove = (value) => 2 ** Math.ceil(Math.log2(value));

/** Whole octaves around values, so that the axes stay still while live points move. @param {number[]} values */
export function octavesAround(values) {
  const least = values.reduce((a, b) => Math.min(a, b), Infinity);
  const most = values.reduce((a, b) => Math.max(a, b), 0);
  return most ? [octaveBelow(least / 1.3), octaveAbove(most * 1.3)] : [1 / 16, 16];
}

/** Of the run's time. A point with less may not squeeze the others into a corner. */
const MINOR_SHARE = 0.01;
/** By how much such a point may lie beyond the range of the others, and still widen it. */
const MINOR_REACH = 16;
/** Nor may a point with next to no FLOPs, however long it takes. */
const MINOR_INTENSITY = 1e-5;

/**
 * The marks of little time that lie far from all else, such as a main function with one division.
 * @param {Scene} scene
 */
export function strayMarks({ roofs, marks }) {
  const plotted = marks.filter(({ isPlotted }) => isPlotted);
  const major = new Set(plotted.filter(({ x, point: { share = 1 } }) => share >= MINOR_SHARE && x >= MINOR_INTENSITY));
  if (!major.size) return [];
  const [left, right, bottom, top] = rangeAround(roofs, [...major]);
  return plotted.filter(({ x, y }) => Math.max(left / x, x / right, bottom / y, y / top) > MINOR_REACH);
}

/** A range that holds every ridge, and every point but the strays. @param {Scene} scene @param {{x: number, y: number}[]} [others] */
export function fullRange(scene, others = []) {
  const { roofs, marks } = scene;
  const strays = new Set(strayMarks(scene));
  return rangeAround(roofs, [...marks.filter((mark) => mark.isPlotted && !strays.has(mark)), ...marks.flatMap(({ corners = [] }) => corners), ...others]);
}

/** @param {Roof[]} roofs @param {{x: number, y: number}[]} plotted @returns {Bounds} */
function rangeAround(roofs, plotted) {
  const mixed = roofs.flatMap((roof) => roof.mixed.flatMap(({ points }) => points));
  const xs = [...plotted.map(({ x }) => x), ...mixed.map(({ intensity }) => intensity)];
  const ys = [...plotted.map(({ y }) => y), ...mixed.map(({ gflops }) => gflops)];
  for (const roof of roofs) {
    const peak = roof.peaks[0].gflops;
    xs.push(peak / fastestSlope(roof) / 8, (peak / slowestSlope(roof)) * 3);
    ys.push(...roof.peaks.map(({ gflops }) => gflops));
  }
  const [left, right] = octavesAround(xs);
  const [bottom, top] = octavesAround([...ys, ...roofs.map((roof) => slowestSlope(roof) * left * 2)]);
  return [left, right, bottom, top];
}

/**
 * The drawn ceilings straight above a mark, from the lowest.
 * @param {Roof[]} roofs @param {Pick<Mark, 'x' | 'y'>} mark
 */
export function ceilingsAbove(roofs, { x, y }) {
  return roofs
    .flatMap((roof) => [
      ...roof.slopes
        .map(({ key, name, gbps }) => ({ roof, key, name, gflops: gbps * x }))
        .filter(({ gflops }) => gflops <= roof.peaks[0].gflops),
      ...roof.peaks
        .map(({ key, name, gflops }) => ({ roof, key, name, gflops }))
        .filter(({ gflops }) => gflops <= fastestSlope(roof) * x),
    ])
    .filter(({ gflops }) => gflops > y)
    .sort((a, b) => a.gflops - b.gflops);
}

/**
 * The ceiling that limits a point stands where the verdict has it, so its ratio is the table's
 * headroom. That is off the drawn line if the roof was scaled, if several levels served the bytes,
 * or if some of the time was not work.
 * @param {Roof[]} roofs @param {Guided} mark @returns {GuideStop[]}
 */
export function guideStops(roofs, mark) {
  const stops = ceilingsAbove(roofs, mark).map((ceiling) => ({ ...ceiling, ratio: ceiling.gflops / mark.y }));
  const verdict = mark.point?.verdict;
  if (!verdict) return stops;
  const { ceiling, headroom } = verdict;
  const roof = mark.series?.roof;
  const drawn = stops.find((stop) => ceiling && stop.roof === roof && stop.key === ceilingKey(ceiling));
  const isOffLine = drawn && Math.max(drawn.ratio / headroom, headroom / drawn.ratio) > SAME_RATIO;
  const name = drawn?.name ?? ceiling?.name ?? 'its roof';
  const limit = { name, roof, verdict, ratio: headroom, gflops: mark.y * headroom, drawnGflops: isOffLine ? drawn.gflops : undefined };
  // It comes first, to get the tooltip and the room for a label where two circles coincide.
  return [...(headroom >= 1 ? [limit] : []), ...stops.filter((stop) => stop !== drawn)];
}

const LEVELS = ['l1', 'l2', 'l3', 'l4', 'dram'];

/**
 * The share of a point's bytes that a level served. A "plus" bucket covers all levels from its own.
 * @param {Record<string, number>} residency @param {string} level
 */
export function levelShare(residency, level) {
  const position = LEVELS.indexOf(level.toLowerCase());
  const open = LEVELS.slice(0, position + 1).find((first) => `${first}plus` in residency);
  return residency[open ? `${open}plus` : LEVELS[position]] ?? 0;
}

/**
 * Ticks for a logarithmic axis: powers of two, or round numbers once zoomed in between those.
 * @param {number} min @param {number} max @param {number} most how many fit
 */
export function logTicks(min, max, most) {
  const first = Math.ceil(Math.log2(min) - 1e-9);
  const last = Math.floor(Math.log2(max) + 1e-9);
  if (last - first >= 2) {
    const step = Math.ceil((last - first + 1) / Math.max(most, 2));
    const powers = Array.from({ length: last - first + 1 }, (_, i) => first + i);
    return powers.filter((power) => power % step === 0).map((power) => 2 ** power);
  }
  return roundTicks(min, max, Math.min(Math.max(most, 2), 5));
}

/** Round numbers that divide a range into at most that many parts. @param {number} min @param {number} max @param {number} parts */
export function roundTicks(min, max, parts) {
  const rough = (max - min) / parts;
  const decade = 10 ** Math.floor(Math.log10(rough));
  const step = decade * ([1, 2, 5].find((factor) => factor * decade >= rough) ?? 10);
  const start = Math.ceil(min / step);
  const length = Math.floor(max / step) - start + 1;
  return Array.from({ length }, (_, i) => Number(((start + i) * step).toPrecision(12)));
}

/** @param {number} value @param {boolean} asPower */
export function tickLabel(value, asPower) {
  const power = Math.log2(value);
  if (!Number.isInteger(power)) return String(value);
  if (asPower || Math.abs(power) > 16) {
    return `2${[...String(power)].map((digit) => '⁰¹²³⁴⁵⁶⁷⁸⁹'[Number(digit)] ?? '⁻').join('')}`;
  }
  return power < 0 ? `1/${1 / value}` : String(value);
}
