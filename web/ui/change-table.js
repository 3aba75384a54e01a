// The table of a comparison: what each point was, what it is, and by how much it changed.

import * as format from '../model/format.js';
import { shortenApart } from '../model/names.js';
import { marksOfChanges } from '../plot/arrows.js';
import { h } from './dom.js';
import { NAME_LENGTH } from './table.js';
import { qualityTags } from './widgets.js';

const ROWS_MAX = 200;
/** A change that rounds to 0.0% gets no colour. */
const LEAST_GROWTH = 0.0005;

/** @type {{key: Quantity, title: string, text: (value?: number) => string}[]} */
const QUANTITIES = [
  { key: 'seconds', title: 'Time', text: format.duration },
  { key: 'flops', title: 'FLOPs', text: (value) => format.amount(value, '').trim() },
  { key: 'bytes', title: 'Bytes', text: (value) => format.amount(value, 'B') },
  { key: 'intensity', title: 'FLOP/B', text: format.number },
];

/** @param {Change} change @param {(typeof QUANTITIES)[0]} quantity */
function quantityCells({ base, new: next, growth: growths }, { key, text }) {
  const growth = growths[key];
  const isMoved = growth !== undefined && Math.abs(growth) >= LEAST_GROWTH;
  const tone = key === 'seconds' && isMoved ? (growth < 0 ? 'better' : 'worse') : isMoved ? '' : 'muted';
  const [before, after] = [base, next].map((side) => (side ? text(side[key]) : '–'));
  return [
    h('td', { class: `number values ${key}-values` }, h('span', { class: 'muted' }, `${before} → `), after),
    h('td', { class: `growth ${key}-growth ${tone}`, title: `${before} → ${after}` }, base && next ? format.growth(growth) : ''),
  ];
}

/**
 * @param {Comparison} comparison @param {import('./table.js').TableState} state
 * @param {Pick<import('./table.js').TableEvents, 'onSelect' | 'onHover'>} events
 */
export function changeTable(comparison, { scene, meanings, selected }, { onSelect, onHover }) {
  const { total, change_count } = comparison;
  /** @param {Change} change @param {unknown} name */
  const cells = (change, name) => [
    h('td', {}, h('div', { class: 'name' }, name, change.status !== 'kept' && h('span', { class: 'tag' }, change.status))),
    QUANTITIES.map((quantity) => quantityCells(change, quantity)),
    h('td', { class: 'quality' }, qualityTags(format.qualityOfChange(change), meanings)),
  ];
  // The one change of two whole runs would repeat the total.
  const parts = marksOfChanges(scene, comparison).filter(({ change }) => change.name !== total.name).slice(0, ROWS_MAX);
  const shorten = shortenApart(parts.map(({ change, base, next }) => (next ?? base)?.shortName ?? change.name), NAME_LENGTH);
  return [
    h('table', { class: 'changes', onpointerleave: () => onHover(undefined) },
      h('thead', {}, h('tr', {},
        h('th', {}, 'Point'),
        QUANTITIES.map(({ key, title }) => [h('th', { class: `number values ${key}-values` }, title), h('th', { class: `growth ${key}-growth` }, h('span', {}, title), h('span', {}, ' change'))]),
        h('th', {}, 'Quality'))),
      h('tbody', {},
        h('tr', { class: 'change total' }, cells(total, h('b', {}, 'Whole run'))),
        parts.map(({ change, base, next }) => {
          const { key, shortName = change.name, loop } = next ?? base ?? {};
          const isSelected = !!selected && [base?.key, next?.key].includes(selected);
          const props = {
            class: isSelected ? 'change point selected' : 'change point',
            'data-key': key,
            onclick: () => onSelect(isSelected ? undefined : key),
            onpointerenter: () => onHover(key),
          };
          return h('tr', props, cells(change, [
            h('button', { type: 'button', class: 'label', title: change.name, 'aria-pressed': isSelected }, shorten(shortName)),
            loop && h('small', {}, loop),
          ]));
        }))),
    change_count > ROWS_MAX && h('p', { class: 'more' },
      `The ${ROWS_MAX} largest of ${format.count(change_count)} changes in time; carm compare --format csv lists all.`),
  ];
}
