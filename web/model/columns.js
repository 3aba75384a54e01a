// The table's columns: what each shows, and how it sorts.

import * as format from './format.js';
import { WORKS } from './work.js';

/**
 * @typedef {object} Column
 * @property {string} key in the URL
 * @property {string} title
 * @property {string} help
 * @property {(point: Point) => number | NumberRange | string | undefined} value
 * @property {(value: any) => string} [text] of a number
 */

/** @type {Column[]} */
export const COLUMNS = [
  { key: 'name', title: 'Point', help: 'Click a row to select its point', value: (p) => p.label },
  { key: 'share', title: 'Time share', help: 'Of the run’s measured time; nested and parallel parts can add up to over 100%', value: (p) => p.share, text: format.percent },
  { key: 'seconds', title: 'Time', help: 'That of the slowest thread', value: (p) => p.seconds, text: format.duration },
  { key: 'calls', title: 'Calls', help: 'Over all ranks and threads', value: (p) => p.calls, text: format.count },
  { key: 'samples', title: 'Samples', help: 'Its time comes from these; few make it uncertain', value: (p) => p.samples, text: format.count },
  { key: 'intensity', title: 'FLOP/B', help: 'Arithmetic intensity: FLOPs per byte that the core loads and stores', value: (p) => p.intensity ?? p.intensity_range, text: format.number },
  { key: 'gflops', title: 'GFLOP/s', help: 'Over all its threads', value: (p) => p.gflops ?? p.gflops_range, text: format.number },
  { key: 'gbps', title: 'GB/s', help: 'Bytes that the cores loaded and stored, per second', value: (p) => p.gbps ?? p.gbps_range, text: format.number },
  { key: 'headroom', title: 'Headroom', help: 'How much faster it would run with its own work at the roof', value: (p) => p.verdict?.headroom, text: format.times },
  { key: 'limit', title: 'Limit', help: 'The roof that limits it. “At most” marks a bound: the lowest roof above it. If most of its time was not work, what it was', value: format.limitOf },
  { key: 'quality', title: 'Quality', help: 'What makes the numbers less than exact', value: (p) => p.quality.join(' ') },
];

/** @type {Record<string, Partial<Column>>} */
const BY_INSTRUCTIONS = {
  intensity: { title: 'Instr/B', help: 'Instructions per byte that the core loads and stores' },
  gflops: { title: WORKS.instructions.rate },
};

/** Functions and loops have samples in the place of calls. @param {Point[]} points @param {import('./work.js').Work} work */
export function columnsFor(points, work) {
  const isSampled = points.some(({ samples }) => samples) && !points.some(({ calls }) => calls);
  return COLUMNS.filter(({ key }) => key !== (isSampled ? 'calls' : 'samples'))
    .map((column) => ({ ...column, ...(work === WORKS.instructions && BY_INSTRUCTIONS[column.key]) }));
}

/** A sort is a column's key, after a minus if it descends. @param {string} [sort] */
export function readSort(sort = '') {
  const column = COLUMNS.find(({ key }) => key === sort.replace(/^-/, ''));
  return column ? { column, direction: sort.startsWith('-') ? -1 : 1 } : { column: COLUMNS[2], direction: -1 };
}

/** Numbers descend first, and texts ascend. @param {string | undefined} sort @param {Column} clicked */
export function nextSort(sort, clicked) {
  const { column, direction } = readSort(sort);
  const descends = column.key === clicked.key ? direction > 0 : Boolean(clicked.text);
  return (descends ? '-' : '') + clicked.key;
}

/**
 * Unknown values come last in either direction. A range sorts by its least.
 * @template {{point: Point}} T @param {T[]} rows @param {string} [sort]
 */
export function sortRows(rows, sort) {
  const { column, direction } = readSort(sort);
  return [...rows].sort((first, second) => {
    const [a, b] = [first, second].map(({ point }) => [column.value(point)].flat()[0]);
    if (a === undefined || b === undefined) return Number(a === undefined) - Number(b === undefined);
    return direction * (column.text ? Number(a) - Number(b) : format.compareNames(String(a), String(b)));
  });
}
