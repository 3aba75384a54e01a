// The roofline, as a drawing of a scene.

import { fullRange } from '../model/geometry.js';
import { marksOfChanges, paintArrows } from './arrows.js';
import { labelMarks, paintGuide, paintMarks, placeMarks } from './marks.js';
import { paintPredictions, predictionsOf } from './predictions.js';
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
 * @property {Comparison} [comparison] of the scene's two runs
 * @property {Extra} [extra]
 *
 * @typedef {object} Extra marks that are no points of a run
 * @property {{x: number, y: number}[]} places that the axes must hold
 * @property {LegendEntry[]} legend
 * @property {boolean} isCrowd it would bury the roofs' lines, so it goes beneath them
 * @property {Pick<Mark, 'x' | 'y' | 'shortName'>} [selected] the one that gets a guide
 * @property {(frame: Frame, space: Space) => Target[]} paint
 */

/** @param {Frame} frame @param {Scene} scene @param {RooflineOptions} options @returns {Target[]} */
function paint(frame, scene, { selected, meanings, comparison, extra }) {
  const pairs = comparison ? marksOfChanges(scene, comparison) : [];
  const { settings, area } = frame;
  const { roofs, unit } = scene;
  const space = new Space(area);

  if (settings.roof_fill_mode === 'between') paintBands(frame, roofs, selected);
  if (settings.roof_fill_mode === 'bound' && roofs.length) paintBoundRegions(frame, roofs, space);
  const beneath = extra?.isCrowd ? extra.paint(frame, space) : undefined;
  const lines = roofs.flatMap((roof) => paintCeilings(frame, roof, space, selected));
  const ridges = roofs.flatMap((roof) => paintRidges(frame, roof, unit));
  const mixed = roofs.flatMap((roof) => paintMixed(frame, roof, space, unit));
  const spots = placeMarks(frame, scene.marks);
  paintMarks(frame, spots, space, selected);
  paintArrows(frame, space, spots, pairs);
  const extras = beneath ?? extra?.paint(frame, space) ?? [];
  const spot = spots.find(({ mark }) => mark === selected);
  const predictions = spot ? paintPredictions(frame, space, spot, unit) : [];
  const guided = selected?.isPlotted ? selected : extra?.selected;
  const guide = guided ? paintGuide(frame, scene, guided, space) : [];
  if (settings.show_roof_labels) lines.forEach((line) => labelCeiling(frame, line, space));
  // The head of an arrow has the name.
  const tails = new Set(pairs.filter(({ next }) => next?.isPlotted).map(({ base }) => base));
  if (settings.show_point_labels) labelMarks(frame, spots, space, selected, tails);

  const points = spots.map(({ mark, centre, radius }) => ({
    centre,
    radius,
    key: mark.key,
    tip: () => markTip(mark, unit, meanings),
    paintHover: (/** @type {Frame} */ overlay) => mark !== selected && mark.isPlotted && paintGuide(overlay, scene, mark),
  }));
  const others = [...extras, ...guide, ...predictions, ...mixed, ...ridges].filter(
    ({ centre: [x, y] }) => x >= area.left && x <= area.right && y >= area.top && y <= area.bottom,
  );
  return [...points, ...others];
}

/** @param {Scene} scene @param {RooflineOptions} options */
function legendOf({ roofs, series, marks }, { layers, theme, comparison, extra, selected }) {
  /** @param {Run} run */
  const roleOf = ({ id }) => (!comparison ? '' : id === comparison.base.id ? 'base: ' : 'new: ');
  /** @type {LegendEntry[]} */
  const entries = layers.flatMap(({ title, isHidden, toggle }, layer) => {
    const colour = colourOf(theme, roofTint(layer));
    const roof = roofs.find((candidate) => candidate.layer === layer);
    const runs = series.filter((run) => run.layer === layer).map((run) => ({
      text: roleOf(run.data.run) + run.title,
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
  if (marks.some(({ corners }) => corners)) {
    entries.push({ text: 'the point lies somewhere in its box', colour: theme.muted, glyph: '▭' });
  }
  if (selected && predictionsOf(selected).length) {
    entries.push({ text: 'predicted place after a remedy', colour: colourOf(theme, selected.tint), glyph: '◌' });
  }
  return [...entries, ...(extra?.legend ?? [])];
}

/** @param {Scene} scene @param {RooflineOptions} options @returns {Drawing} */
export function rooflineDrawing(scene, options) {
  return {
    x: { title: scene.work.axis },
    y: { title: `Performance (${scene.unit})` },
    range: fullRange(scene, options.extra?.places ?? [...(options.selected?.isPlotted ? [options.selected] : []), ...predictionsOf(options.selected)]),
    legend: legendOf(scene, options),
    paint: (frame) => paint(frame, scene, options),
    theme: options.theme,
    settings: options.settings,
  };
}
