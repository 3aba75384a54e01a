// Paints roofs: their fills, lines, ridges, mixed benchmarks and labels.

import { withUnit } from '../model/format.js';
import { fastestSlope, levelShare, mixedRegion } from '../model/geometry.js';
import { between, clipSegment, lineBox } from './space.js';
import { colourOf, roofTint } from './theme.js';
import { mixedTip, ridgeTip } from './tips.js';

/**
 * @import { Mark, Roof, Slope } from '../model/scene.js'
 * @import { Frame, Target } from './chart.js'
 * @import { Pixel } from './pen.js'
 * @import { Space } from './space.js'
 * @typedef {{ends: Pixel[], texts: string[], colour: string, isFlat: boolean}} Line a drawn ceiling
 */

/** @type {Record<string, number[]>} */
export const LEVEL_DASHES = { L1: [], L2: [7, 3.5], L3: [3, 3], L4: [5, 3, 0.1, 3], DRAM: [0.1, 2.6] };
const EXTRA_DASH = [8, 3, 1, 3];
const EXTRA_LOOK = { width: 0.7, opacity: 0.75 };
/** @type {Record<string, number>} */
const BAND_OPACITIES = { L1: 0.2, L2: 0.135, L3: 0.08, L4: 0.055, DRAM: 0.03 };
const OTHER_ROOF_SHARE = 0.1;

/**
 * How a line looks while a point with cache residency is selected; nothing otherwise.
 * @param {Roof} roof @param {Mark | undefined} selected @param {Slope} [slope] else a compute ceiling
 */
export function emphasis(roof, selected, slope) {
  const residency = selected?.point.residency;
  if (!residency) return undefined;
  const own = slope ? levelShare(residency, slope.level) : Math.max(...Object.values(residency));
  const share = selected.series.layer === roof.layer ? own : OTHER_ROOF_SHARE;
  return { width: 0.5 + 2.5 * share, opacity: 0.3 + 0.7 * share };
}

/** A slope and the peak after it, from edge to edge. @param {Frame} frame @param {Roof} roof @param {Slope} slope */
function outline({ at, range: [left, right] }, roof, { gbps }) {
  const peak = roof.peaks[0].gflops;
  const ridge = Math.min(Math.max(peak / gbps, left), right);
  return [left, ridge, right].map((x) => at(x, Math.min(gbps * x, peak)));
}

/** @param {Frame} frame @param {Roof[]} roofs @param {Mark} [selected] */
export function paintBands(frame, roofs, selected) {
  const { pen, area, theme } = frame;
  for (const roof of roofs) {
    const slopes = roof.slopes.filter(({ isExtra }) => !isExtra).sort((a, b) => b.gbps - a.gbps);
    slopes.forEach((slope, i) => {
      const upper = outline(frame, roof, slope);
      const floor = Math.max(area.bottom, upper[0][1]);
      /** @type {Pixel[]} */
      const lower = slopes[i + 1] ? outline(frame, roof, slopes[i + 1]) : [[area.left, floor], [area.right, floor]];
      const stress = emphasis(roof, selected, slope);
      const opacity = stress ? 0.2 * stress.opacity : BAND_OPACITIES[slope.level] / Math.sqrt(roofs.length);
      pen.area([...upper, ...lower.reverse()], colourOf(theme, roofTint(roof.layer)), opacity);
    });
  }
}

/** @param {Frame} frame @param {Roof[]} roofs @param {Space} space */
export function paintBoundRegions({ pen, area, at, theme, labelSize }, roofs, space) {
  const { from, to } = mixedRegion(roofs);
  const borders = [from, to].map((x) => Math.min(Math.max(at(x, 1)[0], area.left), area.right));
  const edges = [area.left, ...borders, area.right];
  ['Memory-bound', 'Mixed', 'Compute-bound'].forEach((caption, i) => {
    const [left, right] = edges.slice(i);
    if (right <= left) return;
    pen.area([[left, area.top], [right, area.top], [right, area.bottom], [left, area.bottom]], theme.bound[i], 0.1);
    const style = { colour: theme.bound[i], size: labelSize, weight: 600 };
    const width = pen.measure(caption, style);
    const isUpright = width + 8 > right - left;
    if (style.size + 4 > right - left) return;
    /** @type {Pixel} */
    const centre = [(left + right) / 2, area.bottom - (isUpright ? width / 2 + 8 : style.size)];
    const angle = isUpright ? -Math.PI / 2 : 0;
    space.take({ centre, width, height: style.size, angle });
    pen.text(caption, centre, { ...style, angle });
  });
}

/**
 * @param {Frame} frame @param {Roof} roof @param {Space} space @param {Mark} [selected]
 * @returns {Line[]} those in view
 */
export function paintCeilings({ pen, area, at, range, theme, settings }, roof, space, selected) {
  const colour = colourOf(theme, roofTint(roof.layer));
  /** @type {Line[]} */
  const lines = [];
  /** @param {Pixel} from @param {Pixel} to @param {number[]} dash @param {string[]} texts @param {Slope} [slope] */
  const draw = (from, to, dash, texts, slope) => {
    const ends = from[0] < to[0] && clipSegment(from, to, area);
    if (!ends) return;
    const { width, opacity } = emphasis(roof, selected, slope) ?? (slope?.isExtra ? EXTRA_LOOK : { width: dash.length ? 1 : 1.35, opacity: 1 });
    pen.line(ends, { colour, dash, opacity, width: width * settings.line_width });
    space.takeLine(ends[0], ends[1]);
    lines.push({ ends, texts, colour, isFlat: !slope });
  };

  roof.peaks.forEach(({ name, gflops }, i) => {
    const texts = [`${name}  ${withUnit(gflops, roof.work.rate)}`, name];
    draw(at(gflops / fastestSlope(roof), gflops), at(range[1], gflops), i ? LEVEL_DASHES.DRAM : [], texts);
  });
  for (const slope of roof.slopes) {
    const { name, gbps, level, isExtra } = slope;
    const peak = roof.peaks[0].gflops;
    const texts = [`${name}  ${withUnit(gbps, 'GB/s')}`, name];
    draw(at(range[0], gbps * range[0]), at(peak / gbps, peak), isExtra ? EXTRA_DASH : LEVEL_DASHES[level], texts, slope);
  }
  return lines;
}

/** @param {Frame} frame @param {Roof} roof @param {string} unit @returns {Target[]} */
export function paintRidges({ pen, at, theme, settings }, roof, unit) {
  const fill = colourOf(theme, roofTint(roof.layer));
  return roof.peaks.flatMap((peak, i) =>
    roof.slopes.map((slope) => {
      const centre = at(peak.gflops / slope.gbps, peak.gflops);
      if (i === 0) pen.marker(centre, settings.line_width + 1, { fill });
      return { centre, radius: 3, tip: () => ridgeTip(roof, peak, slope, unit) };
    }),
  );
}

/** @param {Frame} frame @param {Roof} roof @param {Space} space @param {string} unit @returns {Target[]} */
export function paintMixed({ pen, at, theme }, roof, space, unit) {
  const colour = colourOf(theme, roofTint(roof.layer));
  return roof.mixed.flatMap((series) => {
    const points = [...series.points].sort((a, b) => a.intensity - b.intensity);
    const centres = points.map(({ intensity, gflops }) => at(intensity, gflops));
    pen.line(centres, { colour, opacity: 0.55 });
    return points.map((point, i) => {
      pen.marker(centres[i], 2.5, { symbol: 3, fill: theme.paper, edge: { colour } });
      space.take({ centre: centres[i], width: 5, height: 5 });
      return { centre: centres[i], radius: 3, tip: () => mixedTip(roof, series, point, unit) };
    });
  });
}

/**
 * Writes along a line: above it if there is room, at the left end of a slope and the right end of a
 * peak. Where the rate does not fit, the name stands alone.
 * @param {Frame} frame @param {Line} line @param {Space} space
 */
export function labelCeiling({ pen, settings, labelSize }, { ends, texts, colour, isFlat }, space) {
  const style = { colour, size: labelSize, weight: 600 };
  const { width: length, angle = 0 } = lineBox(ends[0], ends[1]);
  const lift = style.size / 2 + settings.line_width + 3.5;
  const candidates = texts.flatMap((text, shortness) => {
    const width = pen.measure(text, style);
    const places = [];
    for (let inset = width / 2 + 14; inset + width / 2 < length; inset += 16) {
      const [x, y] = between(ends[0], ends[1], isFlat ? 1 - inset / length : inset / length);
      for (const side of [1, -1]) {
        /** @param {number} away @returns {Pixel} */
        const beside = (away) => [x + side * away * Math.sin(angle), y - side * away * Math.cos(angle)];
        // Squeezed between two lines, a label could belong to either.
        const isSqueezed = space.cost({ centre: beside(1.8 * lift), width: 6, height: 0.6 * lift, angle }) > 0;
        const penalty = 0.2 * shortness + (side < 0 ? 0.03 : 0) + (isSqueezed ? 0.06 : 0) + (inset - width / 2) / 20000;
        places.push({ text, centre: beside(lift), width, height: style.size - 2, angle, penalty });
      }
    }
    return places;
  });
  const place = space.place(candidates);
  if (place) pen.text(place.text, place.centre, { ...style, angle });
}
