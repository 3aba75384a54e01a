// A drawing as a picture of one size, whatever the window's, with its legend inside.

import { chartConfig, paintInside, scalesOf } from './chart.js';
import { Pen } from './pen.js';
import { SvgContext } from './svg-context.js';

/** @import { Drawing, LegendEntry } from './chart.js' */

const [WIDTH, PLOT_HEIGHT, MARGIN, SWATCH, GAP] = [800, 500, 14, 26, 18]; // pixels
const PNG_SCALE = 3;

const newContext = () =>
  /** @type {CanvasRenderingContext2D} */ (document.createElement('canvas').getContext('2d'));

/** Breaks the legend into centred rows. Names are not cut, as nobody can hover over paper. @param {Drawing} drawing */
function layOutLegend({ legend, settings, theme }) {
  const style = { colour: theme.ink, size: settings.legend_font_size };
  const pen = new Pen(newContext());
  /** @type {{width: number, entries: {entry: LegendEntry, offset: number}[]}[]} */
  const rows = [];
  for (const entry of legend.filter(({ isOff }) => !isOff)) {
    const width = SWATCH + pen.measure(entry.text, style) + GAP;
    if (!rows.length || rows[rows.length - 1].width + width > WIDTH) rows.push({ width: 0, entries: [] });
    const row = rows[rows.length - 1];
    row.entries.push({ entry, offset: row.width });
    row.width += width;
  }
  const lineHeight = Math.ceil(style.size * 1.6);
  return { rows, style, lineHeight, height: PLOT_HEIGHT + rows.length * lineHeight + MARGIN };
}

/** @param {Pen} pen @param {ReturnType<typeof layOutLegend>} layout */
function paintLegend(pen, { rows, style, lineHeight }) {
  rows.forEach(({ width, entries }, row) => {
    const y = PLOT_HEIGHT + (row + 0.6) * lineHeight;
    for (const { entry: { text, colour, symbol, glyph, dash }, offset } of entries) {
      const x = Math.max((WIDTH - width + GAP) / 2, 0) + offset;
      if (glyph) pen.text(glyph, [x + 14, y], { ...style, colour, weight: 800 });
      else if (symbol === undefined) pen.line([[x, y], [x + 20, y]], { colour, dash, width: 2 });
      else pen.marker([x + 14, y], 4.5, { symbol, fill: colour });
      pen.text(text, [x + SWATCH, y], { ...style, align: 'left' });
    }
  });
}

/**
 * Draws, and returns what `read` makes of the result before Chart.js clears it.
 * @param {Drawing} drawing @param {Bounds} range @param {any} canvas @param {number} scale
 * @param {(height: number) => Blob} read
 */
function draw(drawing, range, canvas, scale, read) {
  const layout = layOutLegend(drawing);
  const { height } = layout;
  Object.assign(canvas, { width: WIDTH, height });
  const padding = { top: MARGIN, left: MARGIN / 2, right: MARGIN * 1.5, bottom: height - PLOT_HEIGHT };
  const options = { scales: scalesOf(drawing, range), devicePixelRatio: scale, layout: { padding } };
  const config = chartConfig(options, {
    beforeDraw: (/** @type {any} */ { ctx }) => {
      ctx.save();
      new Pen(ctx).area([[0, 0], [WIDTH, 0], [WIDTH, height], [0, height]], drawing.theme.paper, 1);
      paintLegend(new Pen(ctx), layout);
      ctx.restore();
    },
    beforeDatasetsDraw: (/** @type {any} */ chart) => void paintInside(chart, chart.ctx, drawing, drawing.paint),
  });
  const chart = new Chart(canvas, { ...config, platform: Chart.BasicPlatform });
  try {
    return read(height);
  } finally {
    chart.destroy();
  }
}

/** Not by toBlob, which can wait seconds for the browser to be idle. @param {Drawing} drawing @param {Bounds} range */
export function drawingToPng(drawing, range) {
  const { canvas } = newContext();
  return draw(drawing, range, canvas, PNG_SCALE, () => {
    const bytes = atob(canvas.toDataURL().split(',')[1]);
    return new Blob([Uint8Array.from(bytes, (byte) => byte.charCodeAt(0))], { type: 'image/png' });
  });
}

/** @param {Drawing} drawing @param {Bounds} range */
export function drawingToSvg(drawing, range) {
  const ruler = newContext();
  const context = new SvgContext((text, font) => Object.assign(ruler, { font }).measureText(text));
  const canvas = { getContext: () => context };
  Object.assign(context, { canvas });
  return draw(drawing, range, canvas, 1, (height) => new Blob([context.toSvg(WIDTH, height)], { type: 'image/svg+xml' }));
}
