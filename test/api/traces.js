// The Paraver fixture as files of a service. test/e2e/paraver.bash works out its bursts:
//
//   id  thread  start  length (us)  AI     GFLOP/s  loads  window
//   0   1.1.1   0      1000         0.125  1        75%    1 assemble
//   1   1.1.1   1000   2000         10     80       100%   2 solve
//   2   1.1.1   3000   5000         2      32       60%    0 outside
//   3   1.2.2   0      2000         0.25   5        0%     3 solve
//   4   1.2.2   2000   40           0.5    0.1      50%    9, which the legend lacks
//   5   1.2.2   2040   3960         no FLOPs
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';

import { BOX } from './records.js';
import { eventually } from './service.js';

const FIXTURES = new URL('../fixtures/paraver/', import.meta.url);

/** The trace goes into the service's home, which is where carm gui starts. */
export const TRACED = {
  ...BOX,
  ...Object.fromEntries(readdirSync(FIXTURES).map((name) => [`../${name}`, readFileSync(new URL(name, FIXTURES), 'utf8')])),
};
export const TRACE = ['--paraver-trace', 'solver.prv'];
export const WINDOW = [...TRACE, '--paraver-window-csv', 'phases.csv'];

/** solver.prv as one thread with those counters. Each line of counts comes a millisecond after the last. */
export function traceOf(counters, readings) {
  const events = readings.map((counts, i) => `2:0:1:1:1:${i + 1}:${counts.map((count, type) => `${type + 1}:${count}`).join(':')}\n`);
  return {
    '../solver.pcf': `EVENT_TYPE\n${counters.map((name, type) => `7 ${type + 1} ${name} [text]\n`).join('')}`,
    '../solver.prv': `#Paraver (01/01/26 at 00:00):${readings.length}_ms:0:1:1(1:1)\n${events.join('')}`,
  };
}

export const loadedTrace = (service) => eventually(async () => {
  const trace = await service.get('paraver');
  if ('progress' in trace) throw new Error('the trace is still being read');
  return trace;
});

/** The values of the exported carm_NAME.csv. */
export const exported = (service, name) =>
  readFileSync(join(service.home, `carm_${name}.csv`), 'utf8').trim().split('\n').slice(1).map((row) => Number(row.split('\t')[3]));
