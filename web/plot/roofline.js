// The roofline, as a drawing of a scene.

import { fullRange } from '../model/geometry.js';
import { labelMarks, paintGuide, paintMarks, placeMarks } from './marks.js';
import { labelCeiling, paintBands, paintBoundRegions, paintCeilings, paintMixed, paintRidges } from './roofs.js';
import { Space } from './space.js';
import { colourOf, roofTint } from './theme.js';
import { markTip } from './tips.js';

/**
 * @import { Mark, Scene } from '../model/scene.js'
 * @import { Drawing, Frame, LegendEntry, Target } from './chart.js'
 *
 * @typedef {object} RooflineOptions
 * @property {Theme} theme
 * @property {Settings} settings
 * @property {Record<string, string>} meanings of the quality words
 * @property {{title: string, isHidden: boolean, toggle: () => void}[]} layers for the legend
 * @property {Mark} [selected]
 */

/** @param {Frame} frame @param {Scene} scene @param {RooflineOptions} options @returns {Target[]} */
function paint(frame, scene, { selected, meanings }) {
  const { settings, area } = frame;
  const { roofs, unit } = scene;
  const space = new Space(area);

  if (settings.roof_fill_mode === 'between') paintBands(frame, roofs, selected);
  if (settings.roof_fill_mode === 'bound' && roofs.length) paintBoundRegions(frame, roofs, space);
  const lines = roofs.flatMap((roof) => paintCeilings(frame, roof, space, selected));
  const ridges = roofs.flatMap((roof) => paintRidges(frame, roof, unit));
  const mixed = roofs.flatMap((roof) => paintMixed(frame, roof, space, unit));
  const spots = placeMarks(frame, scene.marks);
  paintMarks(frame, spots, space, selected);
  const guide = selected?.isPlotted ? paintGuide(frame, scene, selected, space) : [];
  if (settings.show_roof_labels) lines.forEach((line) => labelCeiling(frame, line, space));
  if (settings.show_point_labels) labelMarks(frame, spots, space, selected);

  const points = spots.map(({ mark, centre, radius }) => ({
    centre,
    radius,
    key: mark.key,
    tip: () => markTip(mark, unit, meanings),
    paintHover: (/** @type {Frame} */ overlay) => mark !== selected && paintGuide(overlay, scene, mark),
  }));
  const others = [...guide, ...mixed, ...ridges].filter(
    ({ centre: [x, y] }) => x >= area.left && x <= area.right && y >= area.top && y <= area.bottom,
  );
  return [...points, ...others];
}

/** @param {Scene} scene @param {RooflineOptions} options */
function legendOf({ roofs, series, marks }, { layers, theme }) {
  /** @type {LegendEntry[]} */
  const entries = layers.flatMap(({ title, isHidden, toggle }, layer) => {
    const colour = colourOf(theme, roofTint(layer));
    const roof = roofs.find((candidate) => candidate.layer === layer);
    const runs = series.filter((run) => run.layer === layer).map((run) => ({
      text: run.title,
      symbol: run.symbol,
      colour: run.isMotley ? theme.muted : colourOf(theme, run.tint),
    }));
    return [
      ...(roof || isHidden ? [{ text: title, colour, isOff: isHidden, toggle }] : []),
      ...(roof?.mixed.length ? [{ text: 'mixed benchmarks', colour, glyph: '□' }] : []),
      ...runs,
    ];
  });
  if (marks.some((mark) => mark.threadsDiffer && mark.isPlotted)) {
    entries.push({ text: 'thread count differs from the roof’s', colour: theme.alert, glyph: '!' });
  }
  return entries;
}

/** @param {Scene} scene @param {RooflineOptions} options @returns {Drawing} */
export function rooflineDrawing(scene, options) {
  return {
    x: { title: 'Arithmetic intensity (FLOP/byte)' },
    y: { title: `Performance (${scene.unit})` },
    range: fullRange(scene),
    legend: legendOf(scene, options),
    paint: (frame) => paint(frame, scene, options),
    theme: options.theme,
    settings: options.settings,
  };
}
