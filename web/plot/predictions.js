// Paints where the remedies of a point's findings would move it. They are hollow and dashed, and
// say that they are predicted, so that none is taken for a measurement.

import { gainText, roughTimes, withUnit } from '../model/format.js';
import { WORKS } from '../model/work.js';
import { paintArrow } from './arrows.js';
import { labelPlaces } from './marks.js';
import { colourOf } from './theme.js';

/**
 * @import { Mark } from '../model/scene.js'
 * @import { Frame, Target } from './chart.js'
 * @import { Spot } from './marks.js'
 * @import { Space } from './space.js'
 */

const RADIUS = 7; // pixels
const DASH = [2, 2];

/** The highest first. A remedy changes the instructions, so their roofline has none. @param {Mark} [mark] */
export function predictionsOf(mark) {
  const findings = mark?.isPlotted && mark.series.work === WORKS.flops ? mark.point.findings.filter(gainText) : [];
  return findings.map((finding) => ({ finding, x: mark?.x ?? 0, y: (mark?.y ?? 0) * finding.speedup })).sort((a, b) => b.y - a.y);
}

/** @param {Frame} frame @param {Space} space @param {Spot} spot of the selected mark @param {string} unit @returns {Target[]} */
export function paintPredictions({ pen, at, theme, labelSize }, space, { mark, centre: from, radius }, unit) {
  const colour = colourOf(theme, mark.tint);
  const predictions = predictionsOf(mark).map((one) => ({ ...one, centre: at(one.x, one.y) }));
  if (predictions.length) paintArrow(pen, [from, predictions[0].centre], [radius + 3, RADIUS], { colour, width: 2, dash: DASH });
  for (const { centre } of predictions) {
    pen.marker(centre, RADIUS, { symbol: mark.series.symbol, fill: theme.paper, opacity: 0.7, edge: { colour, width: 1.75, dash: DASH } });
    space.take({ centre, width: 2 * RADIUS, height: 2 * RADIUS });
  }
  return predictions.map(({ finding, y, centre }) => {
    const style = { colour: theme.ink, size: labelSize, weight: 500, halo: theme.paper };
    const text = `predicted: ${roughTimes(finding.speedup)} (${finding.title})`;
    const place = space.place(labelPlaces({ centre, radius: RADIUS }, pen.measure(text, style), style.size + 1));
    if (place?.leader) pen.line(place.leader, { colour });
    if (place) pen.text(text, place.centre, style);
    const tip = () => ({
      title: `Predicted, not measured: about ${withUnit(y, unit)}`,
      subtitle: `If the remedy for “${finding.title}” leaves its FLOPs and bytes as they are`,
      rows: [],
      ending: `Predicted gain: ${gainText(finding)}`,
    });
    return { centre, radius: RADIUS, tip };
  });
}
