// A function's source or instructions, with the cost of each line and the findings of each loop.

import { amount, counted, duration, MISSING, percent, sourceName } from '../model/format.js';
import { h } from './dom.js';
import { findingNode } from './findings.js';

/** The spaces that all lines start with take room, and say nothing. @param {ListingRow[]} rows */
const commonIndent = (rows) => Math.min(...rows.flatMap(({ text }) => (text?.trim() ? [text.search(/\S/)] : [])));

/** @param {NonNullable<ListingRow['loop']>} loop @param {number} columns @param {boolean} isSelected */
function loopRow({ seconds, flops, bytes, findings }, columns, isSelected) {
  const work = flops === undefined ? '' : `, ${amount(flops, 'FLOP')} and ${amount(bytes, 'B')}`;
  return h('tr', { class: isSelected ? 'loop selected' : 'loop' }, h('td', { colspan: columns }, h('div', {},
    h('p', { class: 'muted' }, `This loop, without those inside it: ${duration(seconds)}${work}.`),
    findings.map((finding) => h('details', {}, h('summary', {}, finding.title), findingNode(finding))))));
}

/** @param {ListingPart} part @param {Point} point */
function partTable({ path, has_instructions, rows }, point) {
  const hasWork = rows.some(({ flops, bytes }) => flops || bytes);
  const titles = ['Time', ...(hasWork ? ['FLOPs', 'Bytes'] : []), has_instructions ? 'Address' : 'Line'];
  const indent = commonIndent(rows);
  const hottest = Math.max(...rows.map(({ share = 0 }) => share));
  /** @param {ListingRow} row @param {number} [value] */
  const workCell = ({ is_apportioned }, value) => h('td', {}, !!value && `${is_apportioned ? '~' : ''}${amount(value, '').trim()}`);
  return h('table', { 'aria-label': path },
    h('thead', {}, h('tr', {}, titles.map((title) => h('th', {}, title)), h('th', { class: 'text', title: path }, sourceName(path)))),
    h('tbody', {}, rows.map((row) => [
      row.follows_gap && h('tr', { class: 'gap' }, h('td', { colspan: titles.length }, '⋯'), h('td')),
      h('tr', { class: row.share === hottest ? 'line hottest' : 'line', style: { '--heat': percent(row.share ? row.share / hottest : 0) } },
        h('td', { title: row.seconds && duration(row.seconds) }, !!row.share && percent(row.share)),
        hasWork && [workCell(row, row.flops), workCell(row, row.bytes)],
        h('td', { class: 'place' }, row.number.toString(has_instructions ? 16 : 10)),
        h('td', { class: 'text', title: row.line }, row.text?.slice(indent) ?? MISSING)),
      row.loop && loopRow(row.loop, titles.length + 1, row.loop.name === point.name),
    ].flat().filter(Boolean))));
}

/** @param {Listing} listing @param {Point} point @param {string} whyWithheld */
export function listingNodes({ seconds, samples, includes_callees, is_withheld, hint, parts }, point, whyWithheld) {
  const notes = [is_withheld && whyWithheld, ...parts.map(({ warning }) => warning), hint].filter(Boolean);
  const isApportioned = parts.some(({ rows }) => rows.some((row) => row.is_apportioned));
  const whose = includes_callees ? 'of the function and its callees' : 'of the function';
  return [
    h('p', { class: 'muted' }, samples ? `Shares of the ${duration(seconds)} ${whose}, from ${counted(samples, 'sample')}.` : 'It was on none of the sampled stacks.',
      isApportioned && ' A ~ marks FLOPs and bytes that are apportioned by the samples; the others are counted.'),
    notes.length > 0 && h('ul', { class: 'remarks' }, notes.map((note) => h('li', {}, note))),
    h('div', { class: 'listing', tabindex: 0, role: 'group', 'aria-label': 'Listing' },
      parts.filter(({ rows }) => rows.length).map((part) => partTable(part, point))),
  ];
}
