// A drawing on the page, with its legend, tooltips, zoom and keys.

import { h, part, render } from '../ui/dom.js';
import { legendNodes } from '../ui/legend.js';
import { chartConfig, paintInside, rangeOf, scalesOf } from './chart.js';
import { showTooltip } from './tooltip.js';

/** @import { Drawing, Target } from './chart.js' */
/**
 * @typedef {object} FigureEvents
 * @property {(range: Bounds | undefined) => void} [onZoom] without it, the figure does not zoom
 * @property {(key: string | undefined) => void} [onSelect]
 * @property {(key: string | undefined) => void} [onHover]
 */

const REACH = 5; // pixels around a target that still hit it
const ZOOM_SETTLE_MS = 120;
const NARROWEST_ZOOM = 1.001; // the ratio of an axis's ends
/** @type {Record<string, {x?: number, y?: number}>} */
const PANS = { ArrowLeft: { x: 60 }, ArrowRight: { x: -60 }, ArrowUp: { y: 60 }, ArrowDown: { y: -60 } };

export class Figure {
  /** @type {Drawing | undefined} */
  drawing;
  /** @type {Bounds | undefined} */
  zoom;
  /** @type {string | undefined} */
  hoveredKey;
  /** @type {any} */
  #chart;
  /** @type {Target[]} */
  #targets = [];
  /** Finds the hovered target anew after each redraw. @type {() => Target | undefined} */
  #findHovered = () => undefined;
  #hasTooltip = true;
  #zoomTimer = 0;
  #size = '';

  /** @param {HTMLElement} host @param {string} description @param {FigureEvents} [events] */
  constructor(host, description, events = {}) {
    this.events = events;
    render(host, [
      h('div', { class: 'canvases' },
        h('canvas', { tabindex: 0, role: 'img', 'aria-label': description }),
        h('canvas', { class: 'overlay', 'aria-hidden': 'true' })),
      h('div', { class: 'legend' }),
      h('div', { class: 'tooltip', role: 'status', hidden: true }),
    ]);
    const [canvas, overlay] = host.querySelectorAll('canvas');
    this.canvas = canvas;
    this.overlay = overlay;
    this.legend = part(host, '.legend');
    this.tooltip = part(host, '.tooltip');
    this.#listen();
    this.frame = part(host, '.canvases');
    new ResizeObserver(() => this.#fit()).observe(this.frame);
  }

  /** The frame's size, if it has a new one. Chart.js would take a fractional size, which blurs the text. */
  #takeSize() {
    const { clientWidth: width, clientHeight: height } = this.frame;
    if (!width || this.#size === `${width} ${height}`) return undefined;
    this.#size = `${width} ${height}`;
    Object.assign(this.overlay.style, { width: `${width}px`, height: `${height}px` });
    return [width, height];
  }

  #fit() {
    const size = this.#chart && this.#takeSize();
    if (size) this.#chart.resize(...size);
  }

  /** @param {Drawing} drawing @param {Bounds} [zoom] */
  show(drawing, zoom) {
    this.drawing = drawing;
    if (!this.#zoomTimer) this.zoom = zoom;
    this.legend.style.fontSize = `${drawing.settings.legend_font_size}px`;
    this.tooltip.style.fontSize = `${drawing.settings.tooltip_font_size}px`;
    render(this.legend, legendNodes(drawing.legend, drawing.settings));
    const scales = scalesOf(drawing, this.zoom ?? drawing.range);
    if (this.#chart) {
      this.#chart.options.scales = scales;
      this.#chart.update('none');
      return;
    }
    const plugins = { legend: false, tooltip: false, zoom: this.#zoomOptions() };
    const hooks = { beforeDatasetsDraw: (/** @type {any} */ chart) => this.#paint(chart) };
    // At its true size from the start, it is laid out and painted only once.
    const [width, height] = this.#takeSize() ?? [];
    if (width) Object.assign(this.canvas, { width, height });
    this.#chart = new Chart(this.canvas, chartConfig({ scales, plugins }, hooks));
  }

  /** Marks a target as hovering does, for a table that is linked to the figure. @param {string} [key] */
  highlight(key) {
    this.#hover(() => this.#targets.find((target) => key && target.key === key), false);
  }

  /** Rings a place that may have no target of its own. @param {[number, number]} [place] by the axes */
  pointAt(place) {
    const { x, y } = this.#chart?.scales ?? {};
    const tip = () => ({ title: '', rows: [] });
    this.#hover(() => place && x && { centre: [x.getPixelForValue(place[0]), y.getPixelForValue(place[1])], radius: 6, tip }, false);
  }

  /** For a tooltip whose text has come since. */
  refreshHover() {
    this.#hover(this.#findHovered, this.#hasTooltip);
  }

  #zoomOptions() {
    if (!this.events.onZoom) return false;
    const changed = () => this.#zoomChanged();
    const drag = { enabled: true, threshold: 8, backgroundColor: '#7f9cbf33', drawTime: 'afterDraw' };
    return {
      zoom: { wheel: { enabled: true, speed: 0.15 }, pinch: { enabled: true }, drag, onZoom: changed },
      pan: { enabled: true, modifierKey: 'shift', onPan: changed },
    };
  }

  #zoomChanged() {
    const range = rangeOf(this.#chart);
    const [left, right, bottom, top] = range;
    const isSensible = Math.min(right / left, top / bottom) > NARROWEST_ZOOM &&
      range.every((bound) => bound > 1e-15 && bound < 1e15);
    clearTimeout(this.#zoomTimer);
    this.#zoomTimer = window.setTimeout(() => {
      this.#zoomTimer = 0;
      this.events.onZoom?.(this.zoom);
    }, ZOOM_SETTLE_MS);
    if (isSensible) this.zoom = range;
    else if (this.drawing) this.show(this.drawing);
  }

  resetZoom() {
    clearTimeout(this.#zoomTimer);
    this.#zoomTimer = 0;
    this.events.onZoom?.(undefined);
  }

  /** @param {any} chart */
  #paint(chart) {
    if (!this.#size || !this.drawing || !(chart.chartArea.width > 0 && chart.chartArea.height > 0)) return;
    this.#targets = paintInside(chart, chart.ctx, this.drawing, this.drawing.paint);
    this.refreshHover();
  }

  /** @param {number} x @param {number} y */
  #targetAt(x, y) {
    let [nearest, least] = [/** @type {Target | undefined} */ (undefined), Infinity];
    for (const target of this.#targets) {
      const distance = Math.hypot(target.centre[0] - x, target.centre[1] - y);
      if (distance < least && distance <= target.radius + REACH) [nearest, least] = [target, distance];
    }
    return nearest;
  }

  /** Paints on the overlay alone, so its cost does not grow with the points. @param {() => Target | undefined} find */
  #hover(find, hasTooltip = true) {
    this.#findHovered = find;
    this.#hasTooltip = hasTooltip;
    const [target, chart, { overlay }] = [find(), this.#chart, this];
    if (!chart || !this.drawing) return;
    const context = /** @type {CanvasRenderingContext2D} */ (overlay.getContext('2d'));
    if (overlay.width !== this.canvas.width || overlay.height !== this.canvas.height) {
      Object.assign(overlay, { width: this.canvas.width, height: this.canvas.height });
    }
    context.setTransform(chart.currentDevicePixelRatio, 0, 0, chart.currentDevicePixelRatio, 0, 0);
    context.clearRect(0, 0, chart.width, chart.height);
    if (target) {
      paintInside(chart, context, this.drawing, (frame) => {
        target.paintHover?.(frame);
        frame.pen.marker(target.centre, target.radius + 3, { edge: { colour: frame.theme.ink, width: 1.5 } });
      });
    }
    this.canvas.style.cursor = target?.key ? 'pointer' : '';
    showTooltip(this.tooltip, hasTooltip ? target : undefined, this.canvas);
    if (target?.key !== this.hoveredKey) this.events.onHover?.((this.hoveredKey = target?.key));
  }

  /** @param {number} step */
  #hoverNext(step) {
    const { length } = this.#targets;
    const current = this.#targets.findIndex((target) => target === this.#findHovered());
    const next = (Math.max(current + step, -1) + length) % length;
    this.#hover(() => this.#targets[next]);
  }

  /** @param {string} key @returns {(() => void) | undefined} */
  #actionOf(key) {
    if (key === 'n' || key === 'p') return () => this.#hoverNext(key === 'n' ? 1 : -1);
    if (key === 'Enter') return () => this.events.onSelect?.(this.#findHovered()?.key);
    if (key === 'Escape') return () => [this.#hover(() => undefined), this.events.onSelect?.(undefined)];
    if (!this.events.onZoom) return undefined;
    if (key === '0') return () => this.resetZoom();
    if (key in PANS) return () => this.#chart.pan(PANS[key]);
    return '+=-'.includes(key) ? () => this.#chart.zoom(key === '-' ? 0.75 : 1.2) : undefined;
  }

  #listen() {
    const { canvas } = this;
    let pressed = [0, 0];
    canvas.onpointerdown = (event) => (pressed = [event.offsetX, event.offsetY]);
    canvas.onpointermove = ({ offsetX, offsetY, buttons }) =>
      this.#hover(() => (buttons ? undefined : this.#targetAt(offsetX, offsetY)));
    canvas.onpointerleave = canvas.onblur = () => this.#hover(() => undefined);
    canvas.ondblclick = () => this.resetZoom();
    canvas.onclick = ({ offsetX, offsetY }) => {
      if (Math.hypot(offsetX - pressed[0], offsetY - pressed[1]) > REACH) return;
      const target = this.#targetAt(offsetX, offsetY);
      this.#hover(() => this.#targetAt(offsetX, offsetY));
      if (!target || target.key) this.events.onSelect?.(target?.key);
    };
    canvas.onkeydown = (event) => {
      const action = event.ctrlKey || event.metaKey || event.altKey ? undefined : this.#actionOf(event.key);
      if (!action) return;
      event.preventDefault();
      action();
    };
  }
}
