// The points of a scene, or the changes of a comparison, as CSV, at full precision. An unknown value is an empty cell.

import { limitOf, mixParts, qualityOfChange } from './format.js';

/** @import { Mark } from './scene.js' */

/** @type {Record<string, (mark: Mark) => string | number | undefined>} */
const COLUMNS = {
  machine: ({ series }) => series.machine,
  run: ({ series }) => series.data.run.name,
  date: ({ series }) => series.data.run.date,
  aggregation: ({ series }) => series.data.aggregation,
  label: ({ point }) => point.label,
  seconds: ({ point }) => point.seconds,
  time_share: ({ point }) => point.share,
  calls: ({ point }) => point.calls,
  ranks: ({ point }) => point.ranks,
  threads: ({ point }) => point.threads,
  flops: ({ point }) => point.flops,
  bytes: ({ point }) => point.bytes,
  flops_per_byte: ({ point }) => point.intensity,
  gflops: ({ point }) => point.gflops,
  gbps: ({ point }) => point.gbps,
  limit: ({ point }) => limitOf(point),
  headroom: ({ point }) => point.verdict?.headroom,
  quality: ({ point }) => point.quality.join(' '),
  source: ({ point }) => point.source,
  mix: ({ point }) => mixParts(point.mix).join(', '),
  remark: ({ point }) => point.verdict?.remark,
  own_seconds: ({ point }) => point.time_parts?.own,
  kernel_seconds: ({ point }) => point.time_parts?.kernel,
  off_cpu_seconds: ({ point }) => point.time_parts?.off_cpu,
  waiting_seconds: ({ point }) => point.time_parts?.waiting,
  unknown_seconds: ({ point }) => point.time_parts?.unknown,
  overhead_estimate_seconds: ({ point }) => point.overhead_estimate_seconds,
  flops_least: ({ point }) => point.flops_range?.[0],
  flops_most: ({ point }) => point.flops_range?.[1],
  bytes_least: ({ point }) => point.bytes_range?.[0],
  bytes_most: ({ point }) => point.bytes_range?.[1],
  flops_per_byte_least: ({ point }) => point.intensity_range?.[0],
  flops_per_byte_most: ({ point }) => point.intensity_range?.[1],
  gflops_least: ({ point }) => point.gflops_range?.[0],
  gflops_most: ({ point }) => point.gflops_range?.[1],
  gbps_least: ({ point }) => point.gbps_range?.[0],
  gbps_most: ({ point }) => point.gbps_range?.[1],
  instructions: ({ point }) => point.instructions?.count,
  instruction_headroom: ({ point }) => point.instructions?.verdict?.headroom,
};

/** An apostrophe keeps a spreadsheet from running text as a formula. @param {string | number} [value] */
export function csvCell(value = '') {
  if (typeof value === 'number') return String(value);
  const text = /^(\s*[=+\-@]|[\t\r])/.test(value) ? `'${value}` : value;
  return /[",;\t\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}

/** @template T @param {Record<string, (row: T) => string | number | undefined>} columns @param {T[]} rows */
function toCsv(columns, rows) {
  const lines = rows.map((row) => Object.values(columns).map((read) => csvCell(read(row))));
  return [Object.keys(columns), ...lines].map((cells) => `${cells.join(',')}\r\n`).join('');
}

/** @param {Mark[]} marks */
export const marksToCsv = (marks) => toCsv(COLUMNS, marks);

/** As carm compare writes it: the whole run comes last, and a growth of 0.5 is +50%. @param {Comparison} comparison */
export function comparisonToCsv({ total, changes }) {
  /** @type {Record<string, (change: Change) => string | number | undefined>} */
  const columns = { name: ({ name }) => name, status: (change) => (change === total ? 'total' : change.status) };
  for (const quantity of /** @type {Quantity[]} */ (['seconds', 'flops', 'bytes', 'intensity'])) {
    columns[`base_${quantity}`] = (change) => change.base?.[quantity];
    columns[`new_${quantity}`] = (change) => change.new?.[quantity];
    columns[`${quantity}_growth`] = (change) => change.growth[quantity];
  }
  columns.quality = (change) => qualityOfChange(change).join(' ');
  return toCsv(columns, [...changes, total]);
}
