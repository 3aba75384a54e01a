// A run's timeline: the area under it, and its ranks.
import assert from 'node:assert/strict';
import { join } from 'node:path';

import { BOX, heatFiles } from '../api/records.js';
import { BUILD, eventually, integral, lacksEngine, near } from '../api/service.js';
import { browserTest } from './dashboard.js';

const ROUND_FLOPS = 21e6;

browserTest('the area under the timeline is the run’s FLOPs, when the load moves between threads', BOX, async (board) => {
  const { service } = board;
  const profile = service.profile([join(BUILD, 'test/shifting_load')]);
  const [{ id }] = await eventually(async () => {
    const { live } = await service.get('status');
    assert.equal(live.length, 1);
    return live;
  });
  const timeline = () => service.get('timeline', { machine: 'box', run: id });
  // In the second round the slowest thread's time hardly grows, while the FLOPs do.
  let rounds = 0;
  for (const input of ['0\n0\n0\n0\n', '1\n1\n']) {
    profile.stdin.write(input);
    rounds += input.length / 2;
    await eventually(async () => near(integral((await timeline()).total), rounds * ROUND_FLOPS));
  }
  profile.stdin.end('1\n');
  await board.shows('#roofline h1', /^shifting_load$/);
  const { kind, total, series } = await timeline();
  const { points: [whole] } = await service.get('points', { machine: 'box', run: id, aggregation: 'global' });
  assert.deepEqual([kind, series.map(({ name }) => name).sort(), whole.flops], ['sampled', ['add', 'round'], 7 * ROUND_FLOPS]);
  for (const one of [total, ...series]) near(integral(one), whole.flops);
  await board.shows('#side-figure .legend', /\(whole run\)/);
  await eventually(async () => near((await board.range('#side-figure'))[3], 1.15 * Math.max(...[total, ...series].flatMap(({ steps }) => steps.map(({ gflops }) => gflops)))));
}, { skip: lacksEngine });

const twoHosts = Object.fromEntries(Object.entries(heatFiles()).map(([name, text]) => [name, text.replace('"rank":1,"host":"node"', '"rank":1,"host":"<b>far"')]));

browserTest('the timeline offers each rank, with its host', twoHosts, async (board) => {
  await board.shows('#side-figure select', /^All ranks, summed\nEach rank\nRank 0 on node\nRank 1 on <b>far$/);
  // Each rank sweeps 16 GFLOP from second 1 on, rank 0 in 2 s and rank 1 in 4 s.
  await board.choose('Ranks', '0');
  await board.hasTooltip(2, 8, /^sweep Performance 8.00 GFLOP\/s From 1.00 s To 3.00 s/, '#side-figure');
  await board.choose('Ranks', 'each');
  await board.hasTooltip(2.5, 18 / 5, /^rank 1 on <b>far Performance 3.60 GFLOP\/s From 0 s To 5.00 s/, '#side-figure');
});
