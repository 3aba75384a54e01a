// The bursts on the roofline: their markers, legend and tooltips.

import * as format from '../model/format.js';
import { isFaint, visibleColour } from './colours.js';

/**
 * @import { Frame, LegendEntry, Target, Tip } from '../plot/chart.js'
 * @import { Space } from '../plot/space.js'
 */

/** With more markers than this, they shrink and lose their outlines. */
export const CROWD = 300;
const LEGEND_ENTRIES_MAX = 24;

/** @param {number} [percent] */
const percentText = (percent) => format.percent(percent === undefined ? undefined : percent / 100);

/** @param {BurstPlace & Partial<Burst>} burst without its details until they have come @param {number} [count] that its marker stands for @returns {Tip} */
export function burstTip(burst, count = 1) {
  const { thread, thread_name, window_value, window_label, isa_percent = {} } = burst;
  /** @type {[string, string | false | undefined][]} */
  const rows = [
    ['Window value', window_value !== undefined && String(window_value) + (window_label ? ` (${window_label})` : '')],
    ['Intensity', format.withUnit(burst.intensity, 'FLOP/B')],
    ['Performance', format.withUnit(burst.gflops, 'GFLOP/s')],
    ['Bandwidth', thread && format.withUnit(burst.gb_per_s, 'GB/s')],
    ['Start', thread && format.duration(burst.start_s)],
    ['Duration', format.duration(burst.duration_s)],
    ['Work', thread && `${format.amount(burst.flops, 'FLOP')}, ${format.amount(burst.bytes, 'B')}`],
    ['Loads, stores', thread && `${percentText(burst.load_percent)}, ${percentText(burst.store_percent)}`],
    ...Object.entries(isa_percent).map(([isa, percent]) => /** @type {[string, string]} */ ([isa, percentText(percent)])),
  ];
  return {
    title: thread ? `Thread ${thread}` : 'Burst',
    subtitle: thread_name,
    rows: /** @type {[string, string][]} */ (rows.filter(([, value]) => value)),
    ending: count > 1 ? `The longest of ${format.count(count)} bursts here` : undefined,
  };
}

/** @param {BurstPlot} plot @param {Theme} theme @returns {LegendEntry[]} */
export function burstLegend({ legend: { is_scale, entries, left_out, no_data_color }, marks }, theme) {
  const isExplained = entries.some(({ color }) => color === no_data_color);
  const hasGrey = !isExplained && marks.some(({ color }) => color === no_data_color);
  const grey = hasGrey ? [{ text: 'no data', colour: no_data_color, symbol: 0 }] : [];
  if (is_scale) {
    const text = entries.map(({ label }) => label).join(' → ');
    return [{ text, colour: no_data_color, ramp: entries.map(({ color }) => visibleColour(color, theme)) }, ...grey];
  }
  const listed = entries.slice(0, LEGEND_ENTRIES_MAX).map(({ label, color }) => ({ text: label, colour: visibleColour(color, theme), symbol: 0 }));
  const more = left_out + entries.length - listed.length;
  return [...listed, ...(more ? [{ text: `${format.count(more)} more`, colour: no_data_color, glyph: '+' }] : []), ...grey];
}

/**
 * A marker's area grows with the duration of its burst.
 * @param {Frame} frame @param {Space} space
 * @param {{marks: BurstMarker[], selected?: BurstPlace, tipOf: (marker: BurstMarker) => Tip}} bursts
 * @returns {Target[]}
 */
export function paintBursts(frame, space, { marks, selected, tipOf }) {
  const { pen, at, theme, settings, range: [left, right, bottom, top] } = frame;
  const inView = marks
    .filter(({ intensity: x, gflops: y }) => x >= left && x <= right && y >= bottom && y <= top)
    .sort((a, b) => b.duration_s - a.duration_s);
  const isCrowded = inView.length > CROWD;
  const usualEdge = isCrowded ? undefined : { colour: theme.paper, width: 0.75 };
  const shrinking = Math.max(Math.min(40 / inView.length, 1), 0.15);
  const targets = inView.map((marker) => {
    const area = settings.marker_base_size + (3 * settings.marker_scale_factor * marker.duration_s) / inView[0].duration_s;
    const [centre, radius] = [at(marker.intensity, marker.gflops), Math.max(Math.sqrt((area * shrinking) / Math.PI), 1.5)];
    const edge = isFaint(marker.color, theme) ? { colour: theme.muted, width: isCrowded ? 0.75 : 1.25 } : usualEdge;
    pen.marker(centre, radius, { fill: visibleColour(marker.color, theme), opacity: isCrowded ? 0.8 : 1, edge });
    space.take({ centre, width: radius, height: radius });
    return { centre, radius, key: String(marker.burst), tip: () => tipOf(marker) };
  });
  if (selected) pen.marker(at(selected.intensity, selected.gflops), 9, { edge: { colour: theme.ink, width: 2 } });
  return targets;
}
