// The numbers of a run: its points, verdicts, breakdown, bins and timeline.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { open } from 'node:fs/promises';
import { join } from 'node:path';
import test from 'node:test';

import { BOX, cloud, HEAT_ID, heatFiles, lines, point, roof, run } from './records.js';
import { BUILD, CARM, eventually, integral, lacksEngine, near, serve, writeFiles } from './service.js';

const HEAT = { machine: 'box', run: HEAT_ID };

test('points have their share, limit and headroom', async (t) => {
  const service = await serve(t, BOX);
  const { points, aggregations, roof: judge } = await service.newestPoints('box');
  assert.deepEqual(points.map((p) => [p.share, p.verdict.limit]), [[0.6, 'at most DRAM'], [0.3, 'at most FMA'], [0.1, 'L2']]);
  // blur moves 32 GB in 1 s, of which L2 serves 25.6 GB in 0.2 s.
  [2, 4, 5].forEach((headroom, i) => near(points[i].verdict.headroom, headroom));
  assert.deepEqual([aggregations, judge.isa, judge.threads], [[], 'x86_avx2', 1]);
});

test('the verdict follows the roof that is asked for', async (t) => {
  const benchmarks = lines([
    ...roof(1, { actual_frequency_hz: 3e9 }), ...roof(0.5, { actual_frequency_hz: 2e9, timestamp: '2026-01-02' }),
    ...roof(0.375, { isa: 'x86' }), ...roof(8, { num_threads: 4 }),
  ]);
  const service = await serve(t, { ...BOX, 'box/benchmarks.jsonl': benchmarks });
  const solve = async (query) => (await service.newestPoints('box', query)).points[1].verdict;
  near((await solve({})).headroom, 32 / 16);
  near((await solve({ frequency_hz: 3e9 })).headroom, 64 / 16);
  near((await solve({ isa: 'x86' })).headroom, 24 / 16);
  const scaled = await solve({ threads: 4 });
  assert.deepEqual([scaled.headroom, scaled.scaled], [512 / 4 / 16, true]);
});

test('raw rows give every aggregation without a new run', async (t) => {
  const service = await serve(t, heatFiles());
  const table = async (aggregation) => (await service.get('points', { ...HEAT, aggregation })).points.map((p) => [p.label, p.flops / 1e9, p.seconds]);
  assert.deepEqual(await table('global'), [['heat', 36, 5]]);
  assert.equal((await service.get('points', { ...HEAT, aggregation: 'global' })).points[0].intensity, 36 / 96);
  assert.equal((await service.get('points', HEAT)).aggregation, 'region_merged');
  assert.deepEqual(await table('rank'), [['heat_rank0', 18, 3], ['heat_rank1', 18, 5]]);
  assert.deepEqual((await table('thread'))[2], ['heat_rank1_thread0', 9, 4]);
  assert.deepEqual(await table('region_merged'), [['heat_halo', 4, 1], ['heat_sweep', 32, 4]]);
  assert.equal((await table('region_per_thread')).length, 8);
  assert.equal((await service.call('GET', 'points', { ...HEAT, aggregation: 'nonsense' })).status, 400);
  assert.equal((await service.call('GET', 'points', { machine: 'box', run: '../applications' })).status, 404);
});

test('a run that was opened is read again when its raw rows come late, or its record is edited', async (t) => {
  const { [`box/runs/${HEAT_ID}.jsonl`]: rows, ...files } = heatFiles();
  const service = await serve(t, files);
  const names = async () => (await service.get('points', HEAT)).points.map(({ label }) => label);
  assert.deepEqual(await names(), ['heat']);
  writeFiles(service.results, { [`box/runs/${HEAT_ID}.jsonl`]: rows });
  assert.deepEqual(await names(), ['heat_halo', 'heat_sweep']);
  writeFiles(service.results, { 'box/applications.jsonl': files['box/applications.jsonl'].replaceAll('"heat"', '"warm"') });
  assert.deepEqual(await names(), ['warm_halo', 'warm_sweep']);
});

test('more runs than the cache holds, opened several at a time, each give their own points', async (t) => {
  const records = Array.from({ length: 150 }, (_, i) => run(`app${i}`, [point(`app${i}_a`, 1, i + 1)]));
  const service = await serve(t, { 'box/applications.jsonl': lines(records) });
  const { runs } = await service.get('runs', { machine: 'box', limit: records.length });
  const openAll = async (order) => {
    for (const { id, name } of order) assert.equal((await service.get('points', { machine: 'box', run: id })).points[0].gflops, Number(name.slice(3)) + 1);
  };
  await Promise.all([runs, runs, [...runs].reverse()].map(openAll));
});

test('a run is opened while the raw rows of another are still being read', async (t) => {
  const { [`box/runs/${HEAT_ID}.jsonl`]: rows, ...files } = heatFiles();
  const service = await serve(t, { ...files, 'box/runs/other': '' });
  const path = join(service.results, `box/runs/${HEAT_ID}.jsonl`);
  execFileSync('mkfifo', [path]);
  const slow = service.get('points', HEAT);
  const pipe = await open(path, 'w');
  const { runs } = await service.get('runs', { machine: 'box', search: 'app' });
  assert.equal((await service.get('points', { machine: 'box', run: runs[0].id })).total, 3);
  assert.deepEqual((await service.get('status')).live, []);
  await pipe.writeFile(rows);
  await pipe.close();
  assert.equal((await slow).total, 2);
});

test('damaged raw rows are named, and the stored points shown instead', async (t) => {
  const files = heatFiles();
  const path = `box/runs/${HEAT_ID}.jsonl`;
  const service = await serve(t, { ...files, [path]: files[path].slice(0, -20) });
  const answer = await service.get('points', { ...HEAT, aggregation: 'rank' });
  assert.deepEqual([answer.aggregation, answer.aggregations, answer.total, answer.raw_rows_error], ['global', [], 1, 'the file is damaged or cut short']);
  assert.equal((await service.call('GET', 'breakdown', HEAT)).status, 409);
});

test('a region opens into ranks and threads with their imbalance', async (t) => {
  const service = await serve(t, heatFiles());
  const { ranks, rank_imbalance, thread_imbalance } = await service.get('breakdown', { ...HEAT, region: 'sweep' });
  assert.deepEqual(ranks.map(({ threads }) => threads.map((thread) => thread.point.seconds)), [[1, 2], [3, 4]]);
  near(rank_imbalance, 4 / 3 - 1);
  near(thread_imbalance, 4 / 2.5 - 1);
  near(ranks[1].imbalance, 4 / 3.5 - 1);
});

test('a large run is binned, with its outliers kept and every point accounted for', async (t) => {
  const service = await serve(t, { 'box/applications.jsonl': lines([cloud(20_000)]) });
  const weight = ({ points }) => points.reduce((sum, p) => sum + (p.stands_for ?? 1), 0);
  const whole = await service.newestPoints('box');
  assert.ok(whole.binned && whole.points.length <= 5000 && whole.points.length > 2000);
  assert.equal(weight(whole), 20_000);
  assert.deepEqual(whole.points.slice(-3).map((p) => [p.label, p.stands_for]), [['outlier', undefined], ['far', undefined], ['near', undefined]]);
  const inside = cloud(20_000).points.filter((p) => p.total_flops / p.total_bytes >= 1.5);
  assert.equal((await service.newestPoints('box', { x_min: 1.5 })).points.length, inside.length);
  assert.equal((await service.newestPoints('box', { all: 1 })).points.length, 20_000);
});

test('the timeline has the intervals of a series, or the means of an unwatched run', async (t) => {
  const series = run('spmv', [point('s0', 1, 2, 1), point('s1', 1, 6, 0.5)], { method: 'perf interval' }, 'region_per_thread');
  const service = await serve(t, { ...heatFiles(), 'old/applications.jsonl': lines([series]) });
  const steps = (timeline) => timeline.series.flatMap((one) => one.steps.map(({ from_s, to_s, gflops }) => [from_s, to_s, gflops]));
  const intervals = await service.get('timeline', { machine: 'old', run: (await service.newestPoints('old')).run.id });
  assert.deepEqual([intervals.kind, steps(intervals)], ['intervals', [[0, 1, 2], [1, 1.5, 6]]]);
  const means = await service.get('timeline', HEAT);
  assert.deepEqual([means.kind, steps(means)], ['means', [[0, 1, 4], [1, 5, 8]]]);
});

test('a run shows while it lasts, and keeps its id, counts and timeline once stored', { skip: lacksEngine }, async (t) => {
  const service = await serve(t, BOX);
  const profile = service.profilePaced();
  const [{ id }] = await eventually(async () => {
    const { live } = await service.get('status');
    assert.equal(live[0].machine, 'box');
    return live;
  });
  const query = { machine: 'box', run: id };
  const flops = async () => (await service.get('points', query)).points.map((p) => [p.label, p.flops]);
  profile.stdin.write('sum 2\n');
  await eventually(async () => assert.deepEqual(await flops(), [['paced_sum', 2e6]]));
  await eventually(async () => near(integral((await service.get('timeline', query)).series[0]), 2e6));
  profile.stdin.end('sum 3\n');
  assert.equal(await profile.ended, 0);
  assert.deepEqual([(await service.get('status')).live, await flops()], [[], [['paced_sum', 5e6]]]);
  const timeline = await service.get('timeline', query);
  assert.deepEqual([timeline.kind, timeline.series[0].name], ['sampled', 'sum']);
  near(integral(timeline.series[0]), 5e6);
});

test('the timeline of --perf-interval adds up to the program\'s FLOPs', { skip: process.arch !== 'x64' && 'the stand-in PMU needs x86-64' }, async (t) => {
  const service = await serve(t);
  const env = {
    ...service.env, CARM_PMU: undefined, LD_PRELOAD: join(BUILD, 'test/fake_pmu.so'), LIBPFM_FORCE_PMU: 'icx',
    FAKE_CPU: 'icx', FAKE_PMU_COUNTERS: '8', FAKE_PMU_TABLE: join(service.home, 'counters'),
  };
  // 8 rounds of 1,000 FMAs on 4 lanes.
  execFileSync(CARM, ['profile', '--output-dir', service.results, '--machine-name', 'box', '--backend', 'perf', '--perf-interval', '50',
    '--', join(BUILD, 'test/counted'), 'slowly', '8', 'f64x4:1000'], { env, stdio: 'pipe', timeout: 60_000 });
  const { kind, series: [{ steps }] } = await service.get('timeline', { machine: 'box', run: (await service.newestPoints('box')).run.id });
  assert.equal(kind, 'intervals');
  assert.ok(steps.length > 1 && steps.every((step, i) => i === 0 || step.to_s > steps[i - 1].to_s));
  near(integral({ steps }), 8 * 1000 * 4 * 2, 1e-6);
});

test('a mode is offered only if the run has its rows', { skip: lacksEngine }, async (t) => {
  const service = await serve(t, heatFiles());
  const regions = await service.get('points', { ...HEAT, aggregation: 'loop' });
  assert.deepEqual([regions.aggregation, regions.total, regions.aggregations.includes('loop')], ['region_merged', 2, false]);
  const profile = service.profilePaced('function');
  profile.stdin.write('sum 2\n');
  const query = await eventually(async () => ({ machine: 'box', run: (await service.get('status')).live[0].id }));
  await eventually(async () => assert.equal((await service.get('points', query)).points[0].flops, 2e6));
  profile.stdin.end();
  await profile.ended;
  const { aggregation, aggregations, points } = await service.get('points', query);
  assert.deepEqual([aggregation, aggregations.includes('loop')], ['function', true]);
  assert.equal(points.reduce((sum, { flops }) => sum + flops, 0), 2e6);
  assert.ok(points.every(({ calls }) => calls === undefined));
});

test('a live run with regions has functions on request, even with a long table of lines', { skip: lacksEngine }, async (t) => {
  const service = await serve(t, BOX);
  const profile = service.profilePaced();
  const query = await eventually(async () => ({ machine: 'box', run: (await service.get('status')).live[0].id }));
  await eventually(async () => {
    profile.stdin.write('sum 8\n');
    const { points } = await service.get('points', { ...query, aggregation: 'function' });
    assert.match(points.find(({ label }) => label === 'paced_main').source, /paced.c:\d+$/);
  });
  assert.equal((await service.get('points', query)).aggregation, 'region_merged');
  profile.stdin.end();
  assert.equal(await profile.ended, 0);
});

test('stored functions get no time share, as their record has no total', async (t) => {
  const service = await serve(t, { 'box/applications.jsonl': lines([run('app', [point('f', 1, 1, 3), point('g', 1, 1, 1)], {}, 'function')]) });
  assert.deepEqual((await service.newestPoints('box')).points.map(({ share }) => share), [undefined, undefined]);
});

test('a binned run has the point of its first step, also outside the bounds', async (t) => {
  const { points, ...record } = cloud(6000);
  const faulting = point('faulting', 64, 64, 20, { time_parts_s: { own: 5, kernel: 15 } });
  const service = await serve(t, { ...BOX, 'box/applications.jsonl': lines([{ ...record, points: [...points, faulting] }]) });
  const answer = await service.newestPoints('box', { x_max: 1 });
  assert.deepEqual(answer.first_steps.map((step) => answer.points.find(({ index }) => index === step.point).label), ['faulting']);
});
