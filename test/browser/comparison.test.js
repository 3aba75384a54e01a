// The comparison of two runs: its table, its arrows, and what it warns of.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';

import { APP, BOX, HEAT_ID, heatFiles, lines, point, run } from '../api/records.js';
import { CARM, eventually } from '../api/service.js';
import { browserTest } from './dashboard.js';

/** stream does its 6 GFLOP on a quarter of the bytes in half the time, solve is 50% slower, and pack replaces blur. */
const TUNED = run('app', [
  point('app_stream', 0.5, 2, 3), point('app_solve', 16, 48 / 4.5, 4.5), point('app_pack', 1, 1, 0.5),
], { date: '2026-02-03T10:00:00' });
const BETWEEN = run('other', [point('other', 1, 1)], { date: '2026-02-02T10:00:00', method: 'PAPI' }, 'global');

const hasRows = (board, expected) => eventually(async () => {
  const rows = await board.page.locator('#points .change').evaluateAll((all) =>
    all.map((row) => [...row.querySelectorAll('.name, .seconds-values, .growth')].map(({ textContent }) => textContent).join('|')));
  assert.deepEqual(rows, expected);
});

/** Whether the ink of an arrow is near a place of the plot. */
async function hasInk(board, x, y) {
  const colours = await Promise.all([-1, 0, 1].map((shift) => board.colour(x, y, shift)));
  return colours.some(([red, green, blue, alpha]) => Math.max(red, green, blue) < 110 && alpha > 120);
}

browserTest('Compare sets a run against the one before it, with arrows from old to new', {
  ...BOX, 'box/applications.jsonl': lines([APP, BETWEEN, TUNED]),
}, async (board, open) => {
  await board.click('Compare');
  // Without raw rows a run has no total of FLOPs or bytes, as its regions may be nested.
  const expected = [
    'Whole run|10.0 s → 8.00 s|−20.0%|n/a|n/a|n/a',
    'stream|6.00 s → 3.00 s|−50.0%|0.0%|−75.0%|+300.0%',
    'solve|3.00 s → 4.50 s|+50.0%|0.0%|0.0%|0.0%',
    'blurremoved|1.00 s → –||||',
    'packadded|– → 500 ms||||',
  ];
  await hasRows(board, expected);
  await board.shows('#roofline .legend', /base: app — 2026-02-01.*new: app — 2026-02-03/s);
  await board.shows('#points', /solve.*time-inflated/s);
  // Halfway, on logarithmic axes, from (1/8, 1) to (1/2, 2).
  await eventually(async () => assert.ok(await hasInk(board, 0.25, Math.SQRT2)));
  const headsAtNew = async () => {
    const heads = (await board.drawn()).filter(({ tag, fill, d }) => tag === 'path' && fill === '#1b2430' && d.split('L').length === 3);
    const [tip, barb] = heads[0].d.slice(1).split('L').map(parseFloat);
    return [heads.length, tip > barb];
  };
  assert.deepEqual(await headsAtNew(), [2, true]);
  const { runs: [next, , base] } = await board.service.get('runs', { machine: 'box' });
  const numbers = (csv) => String(csv).trim().split(/\r?\n/).map((row) => row.split(',').map((cell) => (cell && isFinite(cell) ? Number(cell).toPrecision(6) : cell)));
  const exported = numbers((await board.download('CSV table')).bytes);
  assert.deepEqual(exported[1].slice(0, 5), ['stream', 'kept', '6.00000', '3.00000', '-0.500000']);
  assert.deepEqual(exported, numbers(execFileSync(CARM, ['compare', '--results-dir', board.service.results, '--format', 'csv', base.id, next.id], { stdio: 'pipe' })));
  await hasRows(await open(board.page.url()), expected);

  await board.select('stream');
  await board.hasTooltip(0.5, 8, /4.00× stream @DRAM$/);
  await board.click('Swap base and new');
  await board.shows('#points .total', /8.00 s → 10.0 s\s+\+25.0%/);
  assert.deepEqual(await headsAtNew(), [2, false]);
  await board.click('Compare');
  await board.shows('#points th', /Headroom/);
  assert.equal((await board.page.locator('#points .point').count()), 6);
});

browserTest('runs are compared by a mode that both give, or not at all', {
  ...heatFiles(), 'box/applications.jsonl': heatFiles()['box/applications.jsonl'] + lines([BETWEEN]),
}, async (board) => {
  const { page, service } = board;
  const ids = Object.fromEntries((await service.get('runs', { machine: 'box' })).runs.map(({ name, id }) => [name, id]));
  const show = (...runs) => page.goto(`${page.url().split('#')[0]}#runs=${runs}&base=older`);
  // heat was recorded as one point, but its raw rows give regions.
  await show(ids.app, HEAT_ID);
  await board.shows('#points', /stream\s+removed.*sweep\s+added/s);
  await show(ids.other, HEAT_ID);
  await board.shows('#points tbody', /^Whole run\s+1.00 s → 5.00 s\s+\+400.0%[^\n]*(\n[^a-z]*)*$/);
  await board.shows('.notes', /different backends, 'PAPI' and 'exact'/);
  await show(ids.app, ids.other);
  await board.shows('.notes', /No comparison: .*one is by region_merged and the other by global/);
  await board.hasColumn('Point', ['streamapp — 2026-02-01 10:00:00', 'solveapp — 2026-02-01 10:00:00', 'blurapp — 2026-02-01 10:00:00', 'otherother — 2026-02-02 10:00:00']);
  board.allowStatus(409);
  assert.equal((await service.call('GET', 'comparison', { machine: 'box', run: HEAT_ID, base_machine: 'box', base_run: 'none' })).status, 404);
  await show(ids.app);
  await board.click('Compare');
  await board.shows('#notices', /No run precedes app/);
});

/** `solve` halves with each doubling of the threads, beside a serial second. */
const onThreads = (threads, day) => run('app', [point('app_solve', 8, threads, 8 / threads, { num_threads: threads }), point('app_read', 1, 1)],
  { total_threads: threads, date: `2026-02-0${day}T10:00:00` });

browserTest('runs of one program on different threads get a table of their scaling', {
  ...BOX, 'box/applications.jsonl': lines([onThreads(2, 1), onThreads(1, 2), onThreads(4, 3), onThreads(4, 4)]),
}, async (board) => {
  const boxes = board.page.locator('.run input');
  await boxes.nth(2).check();
  await board.shows('#scaling thead', /^Point\s+1 thread\s+4 threads/);
  await boxes.nth(3).check();
  await board.shows('#scaling table', /1 thread\s+2 threads\s+4 threads[^]*read\s+1.00 s\s+1.00× 50.0%\s+1.00× 25.0%\s+serial code\s+solve\s+8.00 s\s+2.00× 100.0%\s+4.00× 100.0%/);
  const [newest, twin] = (await board.service.get('runs', { machine: 'box' })).runs.map(({ id }) => id);
  assert.deepEqual((await board.service.get('scaling', { machine: 'box', runs: `${newest},${twin}` })).points, []);
  for (const [runs, status] of [['', 404], [`${newest},0`, 404], [Array(17).fill(newest).join(), 400]]) {
    assert.equal((await board.service.call('GET', 'scaling', { machine: 'box', runs })).status, status);
  }
});
