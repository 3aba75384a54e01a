// The few strokes that the plots are made of, in pixels.

import { FONT } from './theme.js';

/**
 * @typedef {[number, number]} Pixel
 * @typedef {{colour: string, width?: number, dash?: number[], opacity?: number}} Stroke
 * @typedef {object} TextStyle
 * @property {string} colour
 * @property {number} size
 * @property {number} [weight]
 * @property {number} [angle] in radians
 * @property {string} [halo] the colour of an outline that keeps lines away from the letters
 * @property {CanvasTextAlign} [align]
 */

/** A regular polygon, or a star if `dent` is below 1, of the unit circle's area. */
function shape(corners = 3, turns = 0, dent = 1) {
  const steps = dent < 1 ? 2 * corners : corners;
  const scale = Math.sqrt((2 * Math.PI) / (steps * dent * Math.sin((2 * Math.PI) / steps)));
  return Array.from({ length: steps }, (_, i) => {
    const angle = 2 * Math.PI * (turns + i / steps);
    const radius = scale * (i % 2 ? dent : 1);
    return /** @type {Pixel} */ ([radius * Math.sin(angle), -radius * Math.cos(angle)]);
  });
}

/** The first, with no corners, is the circle. */
const SYMBOLS = [
  [], shape(4), shape(3), shape(4, 1 / 8), shape(3, 1 / 2), shape(5, 0, 0.5), shape(5),
  shape(4, 0, 0.45), shape(3, 1 / 4), shape(3, 3 / 4), shape(4, 1 / 8, 0.45), shape(6),
  shape(6, 0, 0.58), shape(3, 0, 0.3),
];

/** @param {number} symbol */
export const symbolCorners = (symbol) => SYMBOLS[symbol % SYMBOLS.length];

export class Pen {
  /** @param {CanvasRenderingContext2D} context */
  constructor(context) {
    this.context = context;
  }

  /** @param {Pixel[]} pixels */
  #trace(pixels) {
    this.context.beginPath();
    pixels.forEach(([x, y], i) => (i ? this.context.lineTo(x, y) : this.context.moveTo(x, y)));
  }

  /** @param {Stroke} stroke */
  #stroke({ colour, width = 1, dash = [], opacity = 1 }) {
    const { context } = this;
    context.strokeStyle = colour;
    context.lineWidth = width;
    context.globalAlpha = opacity;
    context.lineCap = context.lineJoin = 'round';
    context.setLineDash(dash.map((length) => length * Math.max(width, 1)));
    context.stroke();
  }

  /** @param {string} colour @param {number} opacity */
  #fill(colour, opacity) {
    this.context.fillStyle = colour;
    this.context.globalAlpha = opacity;
    this.context.fill();
  }

  /** A dash is in line widths. @param {Pixel[]} pixels @param {Stroke} stroke */
  line(pixels, stroke) {
    this.#trace(pixels);
    this.#stroke(stroke);
  }

  /** @param {Pixel[]} pixels @param {string} colour @param {number} opacity */
  area(pixels, colour, opacity) {
    this.#trace(pixels);
    this.#fill(colour, opacity);
  }

  /**
   * @param {Pixel} centre @param {number} radius
   * @param {{symbol?: number, fill?: string, opacity?: number, edge?: Stroke}} style
   */
  marker([x, y], radius, { symbol = 0, fill, opacity = 1, edge }) {
    const corners = symbolCorners(symbol);
    this.#trace(corners.map(([dx, dy]) => [x + dx * radius, y + dy * radius]));
    if (!corners.length) this.context.arc(x, y, radius, 0, 2 * Math.PI);
    this.context.closePath();
    if (fill) this.#fill(fill, opacity);
    if (edge) this.#stroke(edge);
  }

  /** @param {string} text @param {TextStyle} style */
  measure(text, { size, weight = 400 }) {
    this.context.font = `${weight} ${size}px ${FONT}`;
    return this.context.measureText(text).width;
  }

  /** Centred on `at`, unless the style aligns it. @param {string} text @param {Pixel} at @param {TextStyle} style */
  text(text, at, { colour, size, weight = 400, angle = 0, halo, align = 'center' }) {
    const { context } = this;
    context.save();
    context.translate(...at);
    context.rotate(angle);
    context.font = `${weight} ${size}px ${FONT}`;
    context.textAlign = align;
    context.textBaseline = 'middle';
    if (halo) {
      Object.assign(context, { strokeStyle: halo, lineWidth: 3, lineJoin: 'round', globalAlpha: 0.75 });
      context.setLineDash([]);
      context.strokeText(text, 0, 0);
    }
    Object.assign(context, { fillStyle: colour, globalAlpha: 1 });
    context.fillText(text, 0, 0);
    context.restore();
  }
}
