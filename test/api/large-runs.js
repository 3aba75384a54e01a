// Many stored runs with 4,000 raw rows each, for what carmd's memory does when they are opened.
import assert from 'node:assert/strict';
import { linkSync } from 'node:fs';
import { join } from 'node:path';

import { lines, point, run } from './records.js';
import { writeFiles } from './service.js';

/** 100 ranks of 4 threads, each of which ran 10 regions for a second. */
function rawRows() {
  const events = ['flops', 'bytes_loaded'].map((role) => ({ name: role, role, weight: 1, pass: 0 }));
  const rows = Array.from({ length: 40 }, (_, i) => ({
    type: 'row', kind: 'region', region: `region${i % 10}`, thread: Math.floor(i / 10), thread_serial: Math.floor(i / 10),
    outermost: true, calls: 1, counts: [1e9, 8e9], first_ns: (100 + (i % 10)) * 1e9, last_ns: (101 + (i % 10)) * 1e9, time_ns: 1e9,
  }));
  const ranks = Array.from({ length: 100 }, (_, rank) => [{ type: 'process', id: `${rank + 1}`, pass: 0, rank, host: 'node', start_ns: 99e9, events }, ...rows]);
  return lines([{ type: 'run', version: 1, passes: 1 }, ...ranks.flat()]);
}

/** Replaces the runs of the machine `box`. Returns their ids, which are also their names. */
export function writeLargeRuns({ results }, count) {
  const ids = Array.from({ length: count }, (_, i) => (i + 1).toString(16).padStart(16, '0'));
  writeFiles(results, { 'box/runs/rows': rawRows() });
  for (const id of ids) linkSync(join(results, 'box/runs/rows'), join(results, `box/runs/${id}.jsonl`));
  writeFiles(results, { 'box/applications.jsonl': lines(ids.map((id) => run(id, [point(id, 1, 1)], { run_id: id, total_threads: 400 }))) });
  return ids;
}

export async function openWhole(service, id) {
  const answer = await service.get('points', { machine: 'box', run: id, aggregation: 'thread' });
  assert.equal(answer.points.length, 400, answer.raw_rows_error);
}
