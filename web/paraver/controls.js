// The controls that choose which bursts show, and in which colours.

import { duration, number } from '../model/format.js';
import { h, inputOf } from '../ui/dom.js';
import { checkbox, field, select } from '../ui/widgets.js';

/** @import { Bursts } from './bursts.js' */

const TIME_STEPS = 1000;

/** Their ends are powers of ten, and the lower one turns the filter off. */
const MINIMUMS = /** @type {const} */ ([
  { key: 'min_intensity', label: 'Minimum AI', help: 'Hide bursts of fewer FLOPs per byte', ends: [-6, -2], text: (/** @type {number} */ value) => value.toExponential(1) },
  { key: 'min_duration_s', label: 'Minimum duration', help: 'Hide shorter bursts', ends: [-6, -1], text: duration },
]);

/** @param {Bursts} bursts @param {(input: HTMLInputElement) => BurstView} read */
const sliding = (bursts, read) => ({
  type: 'range',
  oninput: (/** @type {Event} */ event) => bursts.change(read(inputOf(event))),
});

/** @param {Bursts} bursts @param {(typeof MINIMUMS)[number]} minimum */
function minimumSlider(bursts, { key, label, help, ends: [min, max], text }) {
  const value = bursts.controls[key];
  const shown = value ? text(value) : 'off';
  return h('label', { class: 'field minimum', title: help },
    h('span', {}, label, h('output', {}, shown)),
    h('input', {
      ...sliding(bursts, ({ valueAsNumber: power }) => ({ [key]: power > min ? Number((10 ** power).toPrecision(3)) : 0 })),
      min, max, step: 0.2, 'aria-label': label, 'aria-valuetext': shown,
      value: String(Number(Math.max(Math.log10(value), min).toFixed(1))),
    }));
}

/** @param {Bursts} bursts */
export function burstControls(bursts) {
  const { colorings = {}, window_filter } = bursts.trace ?? {};
  const { coloring = '', semantic } = bursts.controls;
  /** The times go back to the default, which is the window's extent. @param {boolean} isOn */
  const setSemantic = (isOn) => bursts.change({ semantic: Number(isOn), from_s: undefined, to_s: undefined });
  return h('section', { id: 'burst-controls', class: 'card panel fields' },
    h('h3', {}, 'Bursts'),
    field('Colour', 'What a burst’s colour stands for',
      select('Colour', coloring, Object.entries(colorings), (next) => bursts.change({ coloring: next }))),
    MINIMUMS.map((minimum) => minimumSlider(bursts, minimum)),
    window_filter && checkbox('Use semantic window', Boolean(semantic), setSemantic,
      'Keep only the bursts that Paraver’s window paints. The others export as 0'));
}

/** Two thumbs on one track. @param {Bursts} bursts */
export function timeSlider(bursts) {
  const end = bursts.trace?.filter?.to_s ?? 0;
  const { from_s, to_s } = bursts.controls;
  /** @param {HTMLInputElement} input */
  const timeOf = ({ valueAsNumber: step }) => (step === TIME_STEPS ? end : Number(((end * step) / TIME_STEPS).toFixed(9)));
  /** @param {number} seconds */
  const stepOf = (seconds) => Math.round((TIME_STEPS * seconds) / end) || 0;
  /** A thumb that meets the other pushes it along. @param {string} label @param {number} seconds @param {(time: number) => BurstView} move */
  const thumb = (label, seconds, move) => h('input', {
    ...sliding(bursts, (input) => move(timeOf(input))),
    min: 0, max: TIME_STEPS, value: String(stepOf(seconds)), 'aria-label': label, 'aria-valuetext': `${number(seconds)} s`,
  });
  const decimals = Math.min(Math.max(3 - Math.floor(Math.log10(end)), 0), 9);
  // Where the thumbs meet at the end, only the first has anywhere to go.
  const isAtEnd = stepOf(from_s) > TIME_STEPS / 2;
  return [
    h('span', { class: 'muted', title: 'Keep the bursts that start in this time' }, 'Time window'),
    h('div', { class: isAtEnd ? 'thumbs first-on-top' : 'thumbs', style: { '--from': from_s / end || '0', '--to': to_s / end || '0' } },
      thumb('From', from_s, (time) => ({ from_s: time, to_s: Math.max(bursts.controls.to_s, time) })),
      thumb('To', to_s, (time) => ({ from_s: Math.min(bursts.controls.from_s, time), to_s: time }))),
    h('output', {}, `${from_s.toFixed(decimals)} – ${to_s.toFixed(decimals)} s`),
  ];
}
