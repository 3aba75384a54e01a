// The threads' bursts over time, linked to the plot. A cell is a pixel of a canvas that CSS stretches.

import { roundTicks } from '../model/geometry.js';
import { showTooltip } from '../plot/tooltip.js';
import { h, part, render } from '../ui/dom.js';
import { visibleRgb } from './colours.js';
import { burstTip } from './drawing.js';

/**
 * @typedef {object} TimelineEvents
 * @property {(burst: Burst | undefined) => void} onHover
 * @property {(id: number | undefined) => void} onSelect
 */

const NUMBERS_OF_A_RUN = 4;
const HEIGHTS = { row: 18, whole: 128, label: 15 }; // the most for each, in pixels
const TIME_PARTS = 8;
/** Of the bursts that start outside the time window. */
const FAINT_ALPHA = 48;
const DRAG_LEAST = 4; // pixels

/** @param {number} share */
const asPercent = (share) => `${100 * Math.min(Math.max(share, 0), 1)}%`;

/** @param {ImageData} image @param {BurstTimeline} timeline @param {Theme} theme @param {number} alpha of 255 */
function paintCells(image, { columns, rows }, theme, alpha) {
  const pixels = new DataView(image.data.buffer);
  rows.forEach(({ runs }, row) => {
    for (let run = 0; run < runs.length; run += NUMBERS_OF_A_RUN) {
      const [first, pixel] = [row * columns + runs[run], visibleRgb(runs[run + 2], theme) * 256 + alpha];
      for (let cell = first; cell < first + runs[run + 1]; cell++) pixels.setUint32(4 * cell, pixel);
    }
  });
}

export class ThreadTimeline {
  /** @type {BurstTimeline | undefined} */
  #painted;
  /** @type {Theme | undefined} */
  #theme;
  /** Where the pointer is, on the canvas. @type {[number, number] | undefined} */
  #pointer;
  /** @type {number | undefined} */
  #pressedAt;
  /** The burst that is hovered in the plot. @type {Burst | undefined} */
  #outlined;

  /** @param {HTMLElement} host @param {import('./bursts.js').Bursts} bursts @param {TimelineEvents} events */
  constructor(host, bursts, events) {
    this.host = host;
    this.bursts = bursts;
    this.events = events;
    render(host, [
      h('header'),
      h('div', { class: 'strips' },
        h('div', { class: 'thread-names' }),
        h('div', { class: 'cells' }, h('canvas', { role: 'img', 'aria-label': 'The bursts of each thread over time' }), h('div', { class: 'frames' })),
        h('div', { class: 'times' })),
      h('div', { class: 'tooltip', role: 'status', hidden: true }),
    ]);
    this.canvas = /** @type {HTMLCanvasElement} */ (part(host, 'canvas'));
    this.#listen();
  }

  /** @param {Theme} theme */
  update(theme) {
    const { timeline } = this.bursts;
    this.host.hidden = !timeline?.rows.length || !this.bursts.trace?.plotted;
    if (!timeline || this.host.hidden) return;
    if (timeline !== this.#painted || theme !== this.#theme) this.#paint(timeline, theme);
    render(part(this.host, 'header'), this.#header());
    this.#frame(timeline);
  }

  /** @param {Burst} [burst] */
  outline(burst) {
    this.#outlined = burst;
    if (this.#painted) this.#frame(this.#painted);
  }

  #header() {
    const { bursts } = this;
    const { from_s, to_s } = bursts.controls;
    const { fit, zoom } = bursts.session.view.bursts ?? {};
    const isNarrower = to_s > from_s && to_s - from_s < 0.999 * (bursts.trace?.filter?.to_s ?? 0);
    const onclick = () => bursts.change({ fit: fit ? undefined : 1 });
    return [
      h('h3', {}, 'Threads'),
      h('p', { class: 'muted' },
        zoom ? 'Only the bursts in the zoomed plot. ' : 'Drag to choose a time window. ',
        isNarrower && 'The faint ones start outside the time window.'),
      (isNarrower || !!fit) && h('button', { type: 'button', class: 'link', onclick }, fit ? 'Show all times' : 'Zoom to the window'),
    ];
  }

  /** @param {BurstTimeline} timeline @param {Theme} theme */
  #paint(timeline, theme) {
    const { rows, columns, from_s, to_s } = (this.#painted = timeline);
    this.#theme = theme;
    const rowHeight = Math.min(Math.floor(HEIGHTS.whole / rows.length), HEIGHTS.row);
    const stride = Math.ceil(HEIGHTS.label / rowHeight);
    const { surroundings = timeline } = this.bursts;
    const image = new ImageData(columns, rows.length);
    if (surroundings !== timeline) paintCells(image, surroundings, theme, FAINT_ALPHA);
    paintCells(image, timeline, theme, 255);
    Object.assign(this.canvas, { width: columns, height: rows.length });
    this.canvas.getContext('2d')?.putImageData(image, 0, 0);
    this.canvas.style.height = `${rowHeight * rows.length}px`;
    render(part(this.host, '.thread-names'), rows.flatMap(({ thread }, row) =>
      (row % stride ? [] : h('span', { style: { top: asPercent((row + 0.5) / rows.length) } }, thread))));
    render(part(this.host, '.times'), roundTicks(from_s, to_s, TIME_PARTS).map((time) =>
      h('span', { style: { left: asPercent((time - from_s) / (to_s - from_s)) } }, `${time} s`)));
  }

  /** Marks the time window, and frames the hovered and the selected burst. @param {BurstTimeline} timeline */
  #frame({ from_s, to_s, rows }) {
    const { bursts } = this;
    /** @param {number} from @param {number} to */
    const across = (from, to) => ({ left: asPercent((from - from_s) / (to_s - from_s)), right: asPercent((to_s - to) / (to_s - from_s)) });
    /** @param {Burst} [burst] */
    const outline = (burst) => {
      const row = rows.findIndex(({ last_thread }) => last_thread >= (burst?.thread_index ?? Infinity));
      if (!burst || row < 0 || burst.start_s > to_s || burst.start_s + burst.duration_s < from_s) return false;
      const place = { ...across(burst.start_s, burst.start_s + burst.duration_s), top: asPercent(row / rows.length), height: asPercent(1 / rows.length) };
      return h('div', { class: 'outline', style: place });
    };
    render(part(this.host, '.frames'), [
      h('div', { class: 'window', style: across(bursts.controls.from_s, bursts.controls.to_s) }),
      outline(bursts.selected),
      outline(this.#outlined),
    ]);
  }

  #burstAtPointer() {
    if (!this.#pointer || !this.#painted) return undefined;
    const { columns, rows } = this.#painted;
    const column = Math.floor((this.#pointer[0] / this.canvas.clientWidth) * columns);
    const runs = rows[Math.floor((this.#pointer[1] / this.canvas.clientHeight) * rows.length)]?.runs ?? [];
    for (let run = 0; run < runs.length; run += NUMBERS_OF_A_RUN) {
      if (column >= runs[run] && column < runs[run] + runs[run + 1]) return runs[run + 3];
    }
    return undefined;
  }

  #hover() {
    const id = this.#pressedAt === undefined ? this.#burstAtPointer() : undefined;
    const burst = id === undefined ? undefined : this.bursts.details(id, () => this.#hover());
    // The last tooltip stays until the next has come, so that it does not flicker.
    if (id !== undefined && !burst) return;
    const target = burst && this.#pointer && { centre: this.#pointer, radius: 0, tip: () => burstTip(burst) };
    const tooltip = part(this.host, '.tooltip');
    tooltip.style.fontSize = `${this.bursts.session.settings.tooltip_font_size}px`;
    showTooltip(tooltip, target, this.canvas);
    this.events.onHover(burst);
  }

  /** False if the pointer is still where it was pressed. @param {number} x */
  #dragTo(x) {
    if (this.#pressedAt === undefined || !this.#painted || Math.abs(x - this.#pressedAt) < DRAG_LEAST) return false;
    const { from_s, to_s } = this.#painted;
    const [first, last] = [Math.min(x, this.#pressedAt), Math.max(x, this.#pressedAt)]
      .map((pixel) => Math.min(Math.max(pixel / this.canvas.clientWidth, 0), 1))
      .map((share) => Number((from_s + share * (to_s - from_s)).toFixed(9)));
    this.bursts.heldSpan = [from_s, to_s];
    this.bursts.change({ from_s: first, to_s: last });
    return true;
  }

  #release() {
    this.#pressedAt = undefined;
    if (!this.bursts.heldSpan) return;
    this.bursts.heldSpan = undefined;
    this.bursts.load();
  }

  #listen() {
    const { canvas } = this;
    canvas.onpointerdown = ({ offsetX, offsetY, pointerId }) => {
      this.#pointer = [offsetX, offsetY];
      this.#pressedAt = offsetX;
      canvas.setPointerCapture(pointerId);
    };
    canvas.onpointermove = ({ offsetX, offsetY }) => {
      this.#pointer = [offsetX, offsetY];
      this.#dragTo(offsetX);
      this.#hover();
    };
    canvas.onpointerup = ({ offsetX }) => {
      if (this.#pressedAt !== undefined && !this.#dragTo(offsetX)) this.events.onSelect(this.#burstAtPointer());
      this.#release();
    };
    canvas.onpointerleave = canvas.onpointercancel = () => {
      this.#pointer = undefined;
      this.#release();
      this.#hover();
    };
    canvas.ondblclick = () => this.bursts.change({ from_s: undefined, to_s: undefined, fit: undefined });
  }
}
