// Paints the points of runs, their labels, and the guide above one of them.

import { times } from '../model/format.js';
import { guideStops } from '../model/geometry.js';
import { shortenApart } from '../model/names.js';
import { lineBox } from './space.js';
import { colourOf, roofTint } from './theme.js';
import { guideTip } from './tips.js';

/**
 * @import { Mark, Scene } from '../model/scene.js'
 * @import { Frame, Target } from './chart.js'
 * @import { Pixel } from './pen.js'
 * @import { Space } from './space.js'
 * @typedef {{mark: Mark, centre: Pixel, radius: number}} Spot a mark that is in view
 */

/** With more marks in view than this, they shrink, and lose their outlines and labels. */
const CROWD = 80;
const LABELS_MAX = 16;
const LABEL_LENGTH = 34;
/** Of a run's time. The label of a function with less may not cross a line. */
const MINOR_SHARE = 0.02;
const LABEL_DISTANCES = [5, 16, 30, 48, 70];
const LABEL_DIRECTIONS = 16;
const GUIDE_RADIUS = 4;
const BOX_HALF_HEIGHT = 4;

/** The longest-running first. A spot's area grows in proportion to its time. @param {Frame} frame @param {Mark[]} marks @returns {Spot[]} */
export function placeMarks({ at, range: [left, right, bottom, top], settings }, marks) {
  const longest = marks.reduce((most, { point, isPlotted }) => Math.max(most, (isPlotted && point.seconds) || 0), 0);
  const inView = marks.filter(({ x, y }) => x >= left && x <= right && y >= bottom && y <= top);
  const shrinking = Math.max(Math.min(CROWD / inView.length, 1), 0.08);
  return inView
    .map((mark) => {
      const weight = (mark.isPlotted && (mark.point.seconds ?? 0) / longest) || 0;
      const area = settings.marker_base_size + 5 * settings.marker_scale_factor * weight;
      return { mark, centre: at(mark.x, mark.y), radius: Math.max(Math.sqrt((area * shrinking) / Math.PI), 1.5) };
    })
    .sort((a, b) => b.radius - a.radius);
}

/** All the places where a point can be. @param {Frame} frame @param {Mark} mark @param {Space} space @param {boolean} isSelected */
function paintBox({ pen, at, theme }, { corners = [], tint }, space, isSelected) {
  const [[left, low], [right, high]] = corners.map(({ x, y }) => at(x, y));
  const [bottom, top] = [low + BOX_HALF_HEIGHT, high - BOX_HALF_HEIGHT];
  /** @type {Pixel[]} */
  const outline = [[left, bottom], [right, bottom], [right, top], [left, top], [left, bottom]];
  pen.area(outline, colourOf(theme, tint), 0.25);
  pen.line(outline, isSelected ? { colour: theme.ink, width: 2 } : { colour: colourOf(theme, tint), width: 1.25 });
  space.takeLine(outline[0], outline[1]);
  space.takeLine(outline[2], outline[3]);
}

/** @param {Frame} frame @param {Spot[]} allSpots @param {Space} space @param {Mark} [selected] */
export function paintMarks(frame, allSpots, space, selected) {
  const { pen, theme } = frame;
  for (const { mark } of allSpots) {
    if (mark.corners) paintBox(frame, mark, space, mark === selected);
  }
  const spots = allSpots.filter(({ mark }) => !mark.corners);
  const isCrowded = spots.length > CROWD;
  const edge = isCrowded ? undefined : { colour: theme.paper, width: 1.25 };
  for (const { mark, centre, radius } of spots) {
    const opacity = isCrowded ? 0.55 : selected && selected !== mark ? 0.65 : 0.9;
    pen.marker(centre, radius, { symbol: mark.series.symbol, fill: colourOf(theme, mark.tint), opacity, edge });
    const side = 2 * radius + (mark === selected ? 8 : 0);
    space.take({ centre, width: side, height: side });
  }
  for (const { mark, centre, radius } of spots) {
    if (mark === selected) pen.marker(centre, radius + 3, { edge: { colour: theme.ink, width: 2 } });
    if (!mark.threadsDiffer || isCrowded) continue;
    /** @type {Pixel} */
    const corner = [centre[0] + radius + 2, centre[1] - radius - 1];
    pen.text('!', corner, { colour: theme.alert, size: 13, weight: 800, halo: theme.paper });
    space.take({ centre: corner, width: 5, height: 11 });
  }
}

/** @param {Omit<Spot, 'mark'>} spot @param {number} width @param {number} height */
export function labelPlaces({ centre: [x, y], radius }, width, height) {
  return LABEL_DISTANCES.flatMap((distance) =>
    Array.from({ length: LABEL_DIRECTIONS }, (_, i) => {
      const [dx, dy] = [Math.cos, Math.sin].map((f) => f((2 * Math.PI * i) / LABEL_DIRECTIONS));
      /** @param {number} reach @returns {Pixel} */
      const out = (reach) => [x + dx * (radius + reach), y + dy * (radius + reach)];
      /** @param {number} part */
      const side = (part) => Math.max(Math.min(part * 3, 1), -1) / 2;
      const anchor = out(distance);
      return {
        centre: /** @type {Pixel} */ ([anchor[0] + side(dx) * width, anchor[1] + (dy * height) / 2]),
        width,
        height,
        leader: distance > LABEL_DISTANCES[0] ? [out(1), out(distance - 2)] : undefined,
        clearance: lineBox(out(radius / 2 + 5), out(distance)),
        penalty: distance / 260 + (1 - dx) / 200 + Math.abs(dy) / 100,
      };
    }),
  );
}

/** @param {Spot} spot @param {import('./space.js').Box} box */
function gapTo({ centre: [x, y], radius }, { centre, width, height }) {
  const [dx, dy] = [Math.abs(x - centre[0]) - width / 2, Math.abs(y - centre[1]) - height / 2];
  return Math.hypot(Math.max(dx, 0), Math.max(dy, 0)) - radius;
}

/** A label that finds no room is left out; the table and the tooltip have it. @param {Frame} frame @param {Spot[]} spots @param {Space} space @param {Mark} [selected] @param {Set<Mark | undefined>} [nameless] */
export function labelMarks({ pen, theme, labelSize }, spots, space, selected, nameless) {
  if (spots.length > CROWD) return;
  const style = { colour: theme.ink, size: labelSize, weight: 500, halo: theme.paper };
  const shorten = shortenApart(spots.map(({ mark }) => mark.shortName), LABEL_LENGTH);
  for (const spot of spots.filter(({ mark }) => !nameless?.has(mark)).slice(0, LABELS_MAX)) {
    const text = [shorten(spot.mark.shortName), spot.mark.loop].filter(Boolean).join(' · ');
    const ring = spot.mark === selected ? 4 : 0;
    const places = labelPlaces({ ...spot, radius: spot.radius + ring }, pen.measure(text, style), style.size + 1);
    const others = spots.filter((other) => other !== spot);
    const isHuddled = others.some((other) => gapTo(other, { centre: spot.centre, width: 0, height: 0 }) < spot.radius + 6);
    const { samples, share = 1 } = spot.mark.point;
    const isMinor = !!samples && share < MINOR_SHARE && spot.mark !== selected;
    const fitting = places.filter((place) => (!place.leader || space.cost(place.clearance) < Infinity) && !(isMinor && space.cost(place)));
    // Close to a neighbour, a label could be taken for the neighbour's.
    for (const place of fitting) {
      if (others.some((other) => gapTo(other, place) < 9)) place.penalty += 0.3;
      if (isHuddled && !place.leader) place.penalty += 0.08;
    }
    const place = space.place(fitting);
    if (!place) continue;
    if (place.leader) {
      pen.line(place.leader, { colour: colourOf(theme, spot.mark.tint) });
      space.take(place.clearance);
    }
    pen.text(text, place.centre, style);
  }
}

/**
 * A vertical line through a mark, with a circle on each ceiling above it. That of its limit is filled.
 * @param {Frame} frame @param {Scene} scene @param {import('../model/geometry.js').Guided} mark
 * @param {Space} [space] with it, each circle gets its ratio where there is room
 * @returns {Target[]}
 */
export function paintGuide({ pen, at, area, theme, labelSize }, { roofs, unit }, mark, space) {
  const [x] = at(mark.x, mark.y);
  pen.line([[x, area.top], [x, area.bottom]], { colour: theme.muted, dash: [3, 4], opacity: 0.8 });
  space?.takeLine([x, area.top], [x, area.bottom]);
  return guideStops(roofs, mark).map((ceiling) => {
    const centre = at(mark.x, ceiling.gflops);
    const edge = { colour: colourOf(theme, roofTint(ceiling.roof?.layer ?? 0)), width: 1.75 };
    pen.marker(centre, GUIDE_RADIUS, { fill: ceiling.verdict ? edge.colour : theme.paper, edge });
    if (space) {
      const style = { colour: theme.ink, size: labelSize - 1, weight: ceiling.verdict ? 700 : 400, halo: theme.paper };
      const text = times(ceiling.ratio);
      space.take({ centre, width: 2 * GUIDE_RADIUS, height: 2 * GUIDE_RADIUS });
      const places = labelPlaces({ centre, radius: GUIDE_RADIUS }, pen.measure(text, style), style.size);
      const place = space.place(places.filter(({ leader }) => !leader));
      if (place) pen.text(text, place.centre, style);
    }
    return { centre, radius: GUIDE_RADIUS, tip: () => guideTip(ceiling, mark, unit) };
  });
}
