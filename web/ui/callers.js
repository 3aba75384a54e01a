// Who calls a point's code, and what that calls. For "(other)", the libraries that it is made of.

import { amount, duration, percent, shortenInside, sourceName } from '../model/format.js';
import { h } from './dom.js';
import { NAME_LENGTH } from './table.js';
import { plainTable } from './widgets.js';

const FORK_INDENT = 14; // pixels

/** @typedef {(link: CallLink) => (() => void) | undefined} Follower gives the action that selects a function's point, if it has one */

/** @param {CallTotals} totals */
const workText = ({ flops, bytes }) => (flops === undefined ? '' : `, ${amount(flops, 'FLOP')} and ${amount(bytes, 'B')}`);

/** @param {CallLink} link @param {Follower} follow */
function linkCells(link, follow) {
  const onclick = follow(link);
  const name = shortenInside(link.short_name, NAME_LENGTH);
  const title = [link.function, link.module].filter(Boolean).join(' in ');
  return [
    h('div', { class: 'call', style: { 'padding-left': `${link.forks * FORK_INDENT}px` } },
      onclick ? h('button', { type: 'button', class: 'link', title, onclick }, name) : h('span', { title }, name),
      link.line ? h('code', { title: link.line }, sourceName(link.line)) : h('small', {}, link.module)),
    duration(link.seconds),
    percent(link.share),
  ];
}

/** @param {NonNullable<Callers['libraries']>} libraries */
function libraryNodes(libraries) {
  const rows = libraries.map(({ name, seconds, flops, bytes }) => [name, duration(seconds), amount(flops, 'FLOP'), amount(bytes, 'B')]);
  return [
    h('p', { class: 'muted' }, 'These files hold the functions that took too little time for points of their own. Times are summed over all threads.'),
    rows.length ? plainTable('Libraries', ['File', 'Time', 'FLOPs', 'Bytes'], rows) : h('p', {}, 'No file has enough of that time to be named.'),
  ];
}

/** @param {Callers} answer @param {Follower} follow */
export function callersNodes({ inclusive, is_apportioned, callers = [], callees = [], libraries }, follow) {
  if (libraries) return libraryNodes(libraries);
  if (!inclusive || !callers.length) return h('p', {}, 'It was on none of the sampled stacks.');
  return [
    h('p', {}, `With all that it calls, and summed over all threads: ${duration(inclusive.seconds)}${workText(inclusive)}. `,
      is_apportioned && h('span', { class: 'tag caution', title: 'Shared out by the samples of the stacks' }, 'apportioned')),
    plainTable('Callers', ['Each is called by the next', 'Time', 'Share'], callers.map((link) => linkCells(link, follow))),
    callees.length > 0 && plainTable('Callees', ['It calls', 'Time', 'Share'], callees.map((link) => linkCells(link, follow))),
  ];
}
