// As much of a canvas context as Chart.js's axes and the pen use, recorded as SVG. No DOM.

/** @param {number} value */
const round = (value) => Math.round(value * 100) / 100;

/** XML cannot hold control characters in any form. @param {unknown} text */
export const escapeXml = (text) =>
  String(text)
    .replace(/[\p{Cc}\p{Cs}\ufffe\uffff]/gu, '\ufffd')
    .replace(/[&<>"]/g, (character) => `&#${character.charCodeAt(0)};`);

/** @param {string} tag @param {Record<string, unknown>} attributes @param {string} [markup] */
function element(tag, attributes, markup) {
  const given = Object.entries(attributes).filter(([, value]) => value !== undefined);
  const start = [tag, ...given.map(([name, value]) => `${name}="${escapeXml(value)}"`)].join(' ');
  return markup === undefined ? `<${start}/>` : `<${start}>${markup}</${tag}>`;
}

/** @type {Record<string, string>} */
const ANCHORS = { center: 'middle', right: 'end', end: 'end' };
/** In font sizes. Many converters ignore dominant-baseline. @type {Record<string, number>} */
const BASELINE_SHIFTS = { top: 0.8, middle: 0.32, bottom: -0.2 };

export class SvgContext {
  fillStyle = '#000';
  strokeStyle = '#000';
  lineWidth = 1;
  lineCap = 'butt';
  lineJoin = 'miter';
  globalAlpha = 1;
  font = '10px sans-serif';
  textAlign = 'start';
  textBaseline = 'alphabetic';
  /** @type {number[]} */
  dash = [];
  transform = '';
  /** @type {string | undefined} */
  clipPath;

  /** @type {object[]} */
  #saved = [];
  /** @type {string[]} */
  #elements = [];
  #path = '';
  #measure;

  /** @param {(text: string, font: string) => {width: number}} measure */
  constructor(measure) {
    this.#measure = measure;
  }

  save() { this.#saved.push({ ...this }); }
  restore() { Object.assign(this, this.#saved.pop()); }
  resetTransform() { this.transform = ''; }
  setTransform() { this.resetTransform(); }
  clearRect() { this.#elements = []; }
  beginPath() { this.#path = ''; }
  closePath() { this.#path += 'Z'; }
  /** @param {number} x @param {number} y */
  translate(x, y) { this.transform += `translate(${round(x)} ${round(y)})`; }
  /** @param {number} angle */
  rotate(angle) { this.transform += angle ? `rotate(${round((angle * 180) / Math.PI)})` : ''; }
  /** @param {number[]} dash */
  setLineDash(dash) { this.dash = dash; }
  /** @param {string} text */
  measureText(text) { return this.#measure(text, this.font); }
  /** @param {number} x @param {number} y */
  moveTo(x, y) { this.#path += `M${round(x)} ${round(y)}`; }
  /** @param {number} x @param {number} y */
  lineTo(x, y) { this.#path += `L${round(x)} ${round(y)}`; }

  /** @param {number} x @param {number} y @param {number} width @param {number} height */
  rect(x, y, width, height) {
    this.#path += `M${round(x)} ${round(y)}h${round(width)}v${round(height)}h${round(-width)}Z`;
  }

  /** Whole circles only. @param {number} x @param {number} y @param {number} radius */
  arc(x, y, radius) {
    const r = round(radius);
    this.#path += `M${round(x - r)} ${round(y)}a${r} ${r} 0 1 0 ${2 * r} 0a${r} ${r} 0 1 0 ${-2 * r} 0`;
  }

  clip() {
    const id = `clip${this.#elements.length}`;
    this.#elements.push(element('clipPath', { id }, element('path', { d: this.#path })));
    this.clipPath = `url(#${id})`;
  }

  /** @param {string} tag @param {Record<string, unknown>} attributes @param {string} [markup] */
  #add(tag, attributes, markup) {
    const opacity = this.globalAlpha < 1 ? Number(this.globalAlpha.toFixed(3)) : undefined;
    const drawn = element(tag, { ...attributes, opacity, transform: this.transform || undefined }, markup);
    this.#elements.push(this.clipPath ? element('g', { 'clip-path': this.clipPath }, drawn) : drawn);
  }

  #outline() {
    return {
      fill: 'none',
      stroke: this.strokeStyle,
      'stroke-width': round(this.lineWidth),
      'stroke-linecap': this.lineCap,
      'stroke-linejoin': this.lineJoin,
      'stroke-dasharray': this.dash.map(round).join(' ') || undefined,
    };
  }

  fill() { this.#add('path', { d: this.#path, fill: this.fillStyle }); }
  stroke() { this.#add('path', { d: this.#path, ...this.#outline() }); }

  /** @param {string} text @param {number} x @param {number} y @param {object} paint */
  #text(text, x, y, paint) {
    const [, weight, size, family] = /(?:(\d+) )?([\d.]+)px (.*)/.exec(this.font) ?? [];
    this.#add('text', {
      x: round(x),
      y: round(y + Number(size) * (BASELINE_SHIFTS[this.textBaseline] ?? 0)),
      'font-family': family,
      'font-size': size,
      'font-weight': weight,
      'text-anchor': ANCHORS[this.textAlign],
      ...paint,
    }, escapeXml(text));
  }

  /** @param {string} text @param {number} x @param {number} y */
  fillText(text, x, y) { this.#text(text, x, y, { fill: this.fillStyle }); }
  /** @param {string} text @param {number} x @param {number} y */
  strokeText(text, x, y) { this.#text(text, x, y, this.#outline()); }

  /** @param {number} width @param {number} height */
  toSvg(width, height) {
    const attributes = { xmlns: 'http://www.w3.org/2000/svg', width, height, viewBox: `0 0 ${width} ${height}`, 'xml:space': 'preserve' };
    return `${element('svg', attributes, `\n${this.#elements.join('\n')}\n`)}\n`;
  }
}
