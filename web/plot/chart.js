// Sets Chart.js up for a drawing. Chart.js lays out and draws the axes; the drawing paints between them.

import { logTicks, tickLabel } from '../model/geometry.js';
import { Pen } from './pen.js';
import { FONT } from './theme.js';

/**
 * @import { Pixel } from './pen.js'
 * @import { Area } from './space.js'
 *
 * @typedef {object} Frame what a painter needs
 * @property {Pen} pen
 * @property {Area} area
 * @property {Bounds} range
 * @property {(x: number, y: number) => Pixel} at
 * @property {Theme} theme
 * @property {Settings} settings
 * @property {number} labelSize of text inside the plot
 *
 * @typedef {object} Tip
 * @property {string} title
 * @property {string} [subtitle]
 * @property {[string, string][]} rows
 * @property {string[]} [warnings]
 * @property {string} [ending]
 *
 * @typedef {object} Target something to hover over or to click
 * @property {Pixel} centre
 * @property {number} radius
 * @property {() => Tip} tip
 * @property {string} [key] if it can be selected
 * @property {(frame: Frame) => void} [paintHover]
 *
 * @typedef {object} LegendEntry
 * @property {string} text
 * @property {string} colour
 * @property {number} [symbol] else it is a line, unless it has a glyph
 * @property {number[]} [dash]
 * @property {string} [glyph]
 * @property {boolean} [isOff]
 * @property {() => void} [toggle]
 *
 * @typedef {{title: string, isLinear?: boolean, format?: (value: number) => string}} Axis
 *
 * @typedef {object} Drawing
 * @property {Axis} x
 * @property {Axis} y
 * @property {Bounds} range
 * @property {LegendEntry[]} legend
 * @property {(frame: Frame) => Target[]} paint the earlier target wins where two coincide
 * @property {Theme} theme
 * @property {Settings} settings
 */

const NARROW_PLOT = 450; // pixels

/** @param {Drawing} drawing @param {'x' | 'y'} name @param {number} min @param {number} max */
function scaleOptions(drawing, name, min, max) {
  const { theme, settings } = drawing;
  const { title, isLinear, format } = drawing[name];
  const spacing = settings.axis_tick_font_size * (name === 'y' ? 2.2 : format ? 5.5 : 3.8);
  /** @param {number} value */
  const logLabel = (value) => format?.(value) ?? tickLabel(value, settings.power2_ticks);
  /** @param {number} value */
  const linearLabel = (value) => String(Number(value.toPrecision(10)));
  return {
    type: isLinear ? 'linear' : 'logarithmic',
    min,
    max,
    title: {
      display: true,
      text: title,
      color: theme.ink,
      font: { family: FONT, size: settings.axis_label_font_size, weight: 500 },
    },
    grid: { color: theme.grid, tickColor: theme.axis, tickLength: 5 },
    border: { color: theme.axis },
    ticks: {
      color: theme.muted,
      font: { family: FONT, size: settings.axis_tick_font_size },
      padding: 4,
      maxRotation: 0,
      ...(isLinear ? { maxTicksLimit: 7, includeBounds: false, callback: linearLabel } : { autoSkip: false, callback: logLabel }),
    },
    /** @param {import('chart.js').Scale} scale */
    afterBuildTicks(scale) {
      const length = (name === 'x' ? scale.chart.width : scale.chart.height) - 60;
      if (isLinear) return;
      scale.ticks = logTicks(scale.min, scale.max, Math.floor(length / spacing)).map((value) => ({ value }));
    },
  };
}

/** @param {Drawing} drawing @param {Bounds} range */
export function scalesOf(drawing, [left, right, bottom, top]) {
  return { x: scaleOptions(drawing, 'x', left, right), y: scaleOptions(drawing, 'y', bottom, top) };
}

/** @param {import('chart.js').Chart} chart @returns {Bounds} */
export const rangeOf = ({ scales: { x, y } }) => [x.min, x.max, y.min, y.max];

/**
 * Runs a painter, clipped to the space between the axes.
 * @template T
 * @param {import('chart.js').Chart} chart @param {CanvasRenderingContext2D} context
 * @param {Drawing} drawing @param {(frame: Frame) => T} paint
 */
export function paintInside(chart, context, { theme, settings }, paint) {
  const { chartArea: area, scales } = chart;
  context.save();
  context.beginPath();
  context.rect(area.left, area.top, area.width, area.height);
  context.clip();
  const result = paint({
    pen: new Pen(context),
    area,
    range: rangeOf(chart),
    at: (x, y) => [scales.x.getPixelForValue(x), scales.y.getPixelForValue(y)],
    theme,
    settings,
    labelSize: settings.axis_tick_font_size - (area.width < NARROW_PLOT ? 2 : 0),
  });
  context.restore();
  return result;
}

/**
 * @param {object} options further ones for Chart.js @param {object} hooks of a Chart.js plugin
 * @returns {any}
 */
export function chartConfig(options, hooks) {
  return {
    type: 'scatter',
    data: { datasets: [] },
    plugins: [{ id: 'drawing', ...hooks }],
    options: {
      animation: false,
      responsive: false,
      maintainAspectRatio: false,
      events: [],
      layout: { padding: { top: 8, right: 14 } },
      plugins: { legend: false, tooltip: false, zoom: false },
      ...options,
    },
  };
}
