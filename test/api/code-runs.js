// Runs with functions and sampled stacks, in round numbers, from which the tests work out what to expect.
import { mkdtempSync, rmSync, utimesSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { after } from 'node:test';

import { lines, peak, point, roof, run } from './records.js';

export const CODE_ID = '00000000000000cc';
export const MARKUP_LINE = 'x[i] += y[i]; /* </script><img src=x onerror=alert(1)> */';
const SOURCE_TEXT = ['void solve(void)', '{', '', '  for (int i = 0; i < n; i++)', `    ${MARKUP_LINE}`, '}', '', '', '', 'a secret, far from any sample', ''];

/** The source of `solve`, as it was before the run. It is removed when the file's tests end. */
export function writeSource() {
  const folder = mkdtempSync(join(tmpdir(), 'carm-source-'));
  const path = join(folder, 'sim.c');
  after(() => rmSync(folder, { recursive: true }));
  writeFileSync(path, SOURCE_TEXT.join('\n'));
  utimesSync(path, new Date(2020, 0), new Date(2020, 0));
  return path;
}

const EVENTS = ['flops', 'bytes_loaded', 'bytes_stored'].map((role) => ({ name: role, role, weight: 1, pass: 0 }));

/** That the engine made the run. */
const EVIDENCE = { type: 'evidence', operations: { instructions: 1 } };

const process = (rank) => ({
  type: 'process', id: `${rank + 1}`, pass: 0, rank, host: `node${rank}`, backend: 'dbi', start_ns: 99e9, sample_period_ns: 1e7, knows_off_cpu: true, events: EVENTS,
});

/** A sample stands for 10 ms. */
const row = (kind, region, seconds, counts, fields = {}) => ({
  type: 'row', kind, region, thread: 0, thread_serial: 0, outermost: true, busy_cores: 1, calls: kind === 'code' ? seconds * 100 : 1,
  counts, first_ns: 100e9, last_ns: 110e9, time_ns: seconds * 1e9, ...fields,
});

function filesOf(name, rawRows) {
  const record = run(name, [point(name, 1, 1, 10)], { run_id: CODE_ID, backend: 'dbi' }, 'global');
  return {
    // A core does 8 G instructions a second.
    'box/benchmarks.jsonl': lines([...roof(), peak('mul', 32, { machine_rates: { instruction: { value: 0.125e-9 } } })]),
    'box/applications.jsonl': lines([record]),
    [`box/runs/${CODE_ID}.jsonl`]: lines([{ type: 'run', version: 2, passes: 1 }, ...rawRows]),
  };
}

/**
 * Of 10 s, `solve` takes 6 (12 GFLOP, 48 GB, 30 G instructions), `dot` 3 (6, 24, 12) and the rest of libc 1 (0, 8, 4).
 * main calls step, check and memcpy. step calls solve, and dot for 2 s. check calls dot for 1 s.
 */
export function codeFiles(source, { hasFlops = true, seconds = 10 } = {}) {
  const [sim, blas, libc] = ['/absent/sim', '/absent/libblas.so', '/absent/libc.so.6'];
  const counts = (gflop, gb) => [hasFlops ? gflop * 1e9 : 0, gb * 1e9, 0];
  const call = (caller, name, path, address, line, samples = 0) =>
    ({ type: 'call', caller, function: name, in: 'program', path, address, line: line && `${source}:${line}`, samples });
  return filesOf('sim', [
    process(0),
    row('whole', 'total', seconds, counts(18, 80)),
    row('code', `100 120 1 ${sim}`, 6, counts(12, 48), { instructions: 30e9, code: { function: 'solve', module: 'sim', source: `${source}:1`, loop: `${source}:4` } }),
    EVIDENCE,
    row('code', `200 0 2 ${blas}`, 3, counts(6, 24), { instructions: 12e9, code: { function: 'dot', module: 'libblas.so' } }),
    row('code', `0 0 3 ${libc}`, 1, counts(0, 8), { instructions: 4e9, code: { function: '', module: 'libc.so.6' } }),
    call(undefined, 'main', sim, 1, 40),
    call(0, 'step', sim, 2, 20),
    call(1, 'solve', sim, 0x110, 5, 450),
    call(1, 'solve', sim, 0x120, 4, 150),
    call(0, 'step', sim, 3, 21),
    call(4, 'dot', blas, 0x210, undefined, 200),
    call(undefined, 'main', sim, 4, 41),
    call(6, 'check', sim, 5, 30),
    call(7, 'dot', blas, 0x210, undefined, 100),
    call(undefined, 'main', sim, 6, 42),
    call(9, 'memcpy', libc, 7, undefined, 100),
  ]);
}

/**
 * Two ranks of two threads, for 10 s. The first threads work for 6 s and 9 s, and spend 4 s and 1 s in MPI_Allreduce.
 * The second ones work for 3 s and 9 s, wait 2 s and 0 s in barriers, and 4 s and 1 s for work. That of rank 0 sleeps for 1 s.
 */
export function hybridFiles() {
  const work = (seconds, fields) => row('code', '100 0 1 /absent/app', seconds, [seconds * 1e9, seconds * 8e9, 0], { code: { function: 'work', module: 'app' }, ...fields });
  const waiting = (name, seconds, fields) => (!seconds ? [] : row('code', name ? `${name.length} 0 2 /absent/lib` : 'waiting', seconds, [0, 0, 0], {
    waiting_ns: seconds * 1e9, code: name ? { function: name, module: 'lib' } : { function: '(MPI and OpenMP libraries)' }, ...fields,
  }));
  const second = { thread: 1, thread_serial: 1 };
  const rank = (number, [first, inMpi, other, barrier, idle, asleep]) => [
    process(number),
    row('whole', 'total', 10, [first * 1e9, first * 8e9, 0], { waiting_ns: inMpi * 1e9 }),
    EVIDENCE,
    work(first),
    waiting('MPI_Allreduce', inMpi),
    row('whole', 'total', 10, [other * 1e9, other * 8e9, 0], { ...second, waiting_ns: (barrier + idle) * 1e9, off_cpu_ns: asleep * 1e9 }),
    work(other, second),
    waiting('GOMP_barrier', barrier, second),
    waiting('', idle, second),
  ].flat();
  return filesOf('hybrid', [...rank(0, [6, 4, 3, 2, 4, 1]), ...rank(1, [9, 1, 9, 0, 1, 0])]);
}
