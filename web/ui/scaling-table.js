// How the points of one program speed up over runs with more and more threads.

import { counted, duration, MISSING, percent, runDate, shortenInside, times } from '../model/format.js';
import { h } from './dom.js';
import { NAME_LENGTH } from './table.js';
import { plainTable } from './widgets.js';

/** @param {Scaling['points'][0]['steps'][0]} step */
const stepCell = ({ speedup, efficiency, seconds }) =>
  (speedup === undefined ? MISSING : h('span', { title: duration(seconds) }, `${times(speedup)} `, h('span', { class: 'muted' }, percent(efficiency))));

/** @param {Scaling} scaling */
export function scalingNodes({ runs, points }) {
  const titles = runs.map((run) => h('span', { title: runDate(run) }, counted(run.busy_threads, 'thread')));
  const rows = points.map(({ name, short_name = name, steps: [first, ...later], obstacle }) =>
    [h('span', { title: name }, shortenInside(short_name, NAME_LENGTH)), duration(first.seconds), ...later.map(stepCell), obstacle]);
  return [
    h('h3', {}, 'Scaling'),
    h('p', { class: 'muted' }, 'The time in the smallest run, and then the speed-up and the efficiency. This holds if the runs solve one problem.'),
    plainTable('Scaling', ['Point', ...titles, 'What stops it'], rows),
  ];
}
