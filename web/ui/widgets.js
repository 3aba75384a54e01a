// Small parts that several panels use.

import { symbolCorners } from '../plot/pen.js';
import { h, inputOf } from './dom.js';

const ICONS = {
  arrow: 'M3 13 13 3M6.5 3H13v6.5',
  bin: 'M2.5 4.5h11M6 4.5v-2h4v2M4 4.5l.6 9h6.8l.6-9M6.7 7v4m2.6-4v4',
  chevron: 'M6 3.5 10.5 8 6 12.5',
  close: 'm4 4 8 8m0-8-8 8',
  download: 'M8 2v8M4.5 7 8 10.5 11.5 7M3 13.5h10',
  folder: 'M2 3.5h4l1.5 2H14v7H2z',
  link: 'm6.5 9.5 3-3M7 4.5l1-1a3.2 3.2 0 0 1 4.5 4.5l-1 1M9 11.5l-1 1A3.2 3.2 0 0 1 3.5 8l1-1',
  moon: 'M13.5 9.5a5.7 5.7 0 1 1-7-7 5 5 0 0 0 7 7z',
  plus: 'M8 3v10M3 8h10',
  reset: 'M2.5 6V2.5H6m4 0h3.5V6m0 4v3.5H10m-4 0H2.5V10',
  sliders: 'M2 4.5h12M2 11.5h12M6 2.5v4m4.5 3v4',
  swap: 'M2.5 5.5h11l-3-3m3 8h-11l3 3',
  sun: 'M8 5.3a2.7 2.7 0 1 0 .01 0M8 1v1.5m0 11V15M1 8h1.5m11 0H15M3 3l1 1m8 8 1 1M3 13l1-1m8-8 1-1',
};

/** @param {keyof typeof ICONS} name */
export const icon = (name) =>
  h('svg', { class: `icon ${name}`, viewBox: '0 0 16 16', 'aria-hidden': true }, h('path', { d: ICONS[name] }));

/** Its text gives way to the icon where room is short. @param {keyof typeof ICONS} name @param {string} text @param {object} props */
export const iconButton = (name, text, props) =>
  h('button', { type: 'button', 'aria-label': text, title: text, ...props }, icon(name), h('span', { class: 'text' }, text));

/** A sample of a plot's marker or line. @param {Omit<import('../plot/chart.js').LegendEntry, 'text'>} look */
export function swatch({ colour, symbol, dash, glyph, ramp }) {
  if (ramp) return h('span', { class: 'ramp', style: { background: `linear-gradient(to right, ${ramp})` } });
  if (glyph) return h('b', { class: 'glyph', style: { color: colour } }, glyph);
  if (symbol === undefined) {
    const dashes = dash?.map((length) => length * 1.5).join(' ');
    return h('svg', { class: 'swatch wide', viewBox: '0 -6 20 12', 'aria-hidden': true },
      h('line', { x1: 1, x2: 19, stroke: colour, 'stroke-width': 2, 'stroke-linecap': 'round', 'stroke-dasharray': dashes }));
  }
  const corners = symbolCorners(symbol);
  return h('svg', { class: 'swatch', viewBox: '-1.5 -1.5 3 3', fill: colour, 'aria-hidden': true },
    corners.length ? h('polygon', { points: corners.join(' ') }) : h('circle', { r: 1.1 }));
}

/**
 * @param {string} label @param {string} value @param {string[][]} options each a value and its text
 * @param {(value: string) => void} choose
 */
export function select(label, value, options, choose) {
  const onchange = (/** @type {Event} */ event) => choose(inputOf(event).value);
  return h('select', { 'aria-label': label, value, onchange },
    options.map(([option, text]) => h('option', { value: option }, text ?? option)));
}

/** @param {string[]} words @param {Record<string, string>} meanings */
export const qualityTags = (words, meanings) => words.map((word) => h('span', { class: 'tag caution', title: meanings[word] }, word));

/** @param {string} label @param {string} help @param {unknown} control */
export const field = (label, help, control) => h('label', { class: 'field', title: help }, h('span', {}, label), control);

/** @param {string} label @param {boolean} checked @param {(checked: boolean) => void} set @param {string} [help] */
export function checkbox(label, checked, set, help) {
  const onchange = (/** @type {Event} */ event) => set(inputOf(event).checked);
  return h('label', { class: 'check', title: help }, h('input', { type: 'checkbox', checked, onchange }), label);
}

/**
 * Several of a few values.
 * @param {string} label @param {string} help @param {string[][]} options each a value and its text
 * @param {string[]} chosen @param {(chosen: string[]) => void} set
 */
export function chips(label, help, options, chosen, set) {
  const values = options.map(([value]) => value);
  return h('fieldset', { class: 'field chips', title: help },
    h('legend', {}, label),
    options.map(([value, text]) =>
      checkbox(text ?? value, chosen.includes(value), (isOn) =>
        set(values.filter((other) => (other === value ? isOn : chosen.includes(other)))))));
}

/** @param {string} label @param {Record<string, () => void>} items */
export function downloadMenu(label, items) {
  /** @param {Event} event */
  const close = (event) => inputOf(event).closest('details')?.removeAttribute('open');
  return h('details', { class: 'menu', onkeydown: (/** @type {KeyboardEvent} */ event) => void (event.key === 'Escape' && close(event)) },
    h('summary', { class: 'button', 'aria-label': label, title: label }, icon('download'), h('span', { class: 'text' }, 'Export')),
    h('div', { onclick: close },
      Object.entries(items).map(([text, onclick]) => h('button', { type: 'button', onclick }, text))));
}

/** Its first column is text, and the others are numbers. @param {string} label @param {unknown[]} titles @param {unknown[][]} rows */
export const plainTable = (label, titles, rows) => h('table', { class: 'plain-table', 'aria-label': label },
  h('thead', {}, h('tr', {}, titles.map((title) => h('th', {}, title)))),
  h('tbody', {}, rows.map((cells) => h('tr', {}, cells.map((cell) => h('td', {}, cell))))));
