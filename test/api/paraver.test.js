// Paraver mode of carm gui: its options, its routes, and the name that Paraver's menu starts.
import assert from 'node:assert/strict';
import { execFileSync, spawnSync } from 'node:child_process';
import { copyFileSync, mkdirSync, readdirSync, symlinkSync } from 'node:fs';
import { open } from 'node:fs/promises';
import { join } from 'node:path';
import test from 'node:test';

import { lines, roof } from './records.js';
import { CARM, eventually, near, serve, Service, writeFiles } from './service.js';
import { exported, loadedTrace, TRACE, TRACED, traceOf, WINDOW } from './traces.js';

async function serveTrace(t, files, options) {
  const service = await serve(t, files, ['--gui-port', '0', ...options]);
  await loadedTrace(service);
  return service;
}

/** One that is yet to be started. */
function prepare(t) {
  const service = new Service();
  t.after(() => service.remove());
  writeFiles(service.results, TRACED);
  return service;
}

test('each filter keeps its bounds, and a bad one is refused', async (t) => {
  const service = await serveTrace(t, TRACED, TRACE);
  const kept = async (query) => (await service.get('paraver/plot', query)).marks.map(({ burst }) => burst);
  assert.deepEqual(await kept({}), [0, 1, 2, 3]);
  assert.deepEqual(await kept({ min_duration_s: 40e-6 }), [0, 1, 2, 3, 4]);
  assert.deepEqual(await kept({ from_s: 0.001, to_s: 0.003 }), [1, 2]);
  assert.deepEqual(await kept({ min_intensity: 2 }), [1, 2]);
  assert.deepEqual(await kept({ x_min: 0.25, x_max: 10, y_min: 1, y_max: 32 }), [2, 3]);
  const { rows } = await service.get('paraver/timeline', { columns: 4, span_to_s: 0.004, coloring: 'isa' });
  assert.deepEqual(rows[0].runs, [0, 1, 0x1f77b4, 0, 1, 2, 0x2ca02c, 1, 3, 1, 0x2ca02c, 2]);
  for (const [route, query, status] of [
    ['plot', { from_s: 'soon' }, 400], ['plot', { min_intensity: -1 }, 400], ['plot', { x_max: 'nan' }, 400], ['plot', { coloring: 'plaid' }, 400],
    ['timeline', { columns: 'many' }, 400], ['timeline', { columns: 1e300, rows: 1e300, span_from_s: 1e300 }, 200],
    ['burst', { burst: 6 }, 404], ['burst', { burst: -1 }, 404], ['burst', {}, 404],
  ]) assert.equal((await service.call('GET', `paraver/${route}`, query)).status, status, JSON.stringify(query));
});

test('only the owner exports, and only a trace has these routes', async (t) => {
  const [service, plain] = await Promise.all([serveTrace(t, TRACED, TRACE), serve(t, TRACED)]);
  const path = '/api/v1/paraver/export?name=ai';
  assert.equal((await service.send('POST', path, { token: service.readToken })).status, 403);
  assert.equal((await service.send('POST', `${path}&token=${service.token}`, { token: null })).status, 403);
  assert.equal((await service.call('POST', 'paraver/export', { name: '../ai' })).status, 400);
  assert.deepEqual(readdirSync(service.home).filter((name) => name.startsWith('carm_')), []);
  for (const route of ['', '/plot', '/timeline', '/burst', '/roof']) assert.equal((await plain.call('GET', `paraver${route}`)).status, 404);
  assert.match((await plain.send('POST', path)).json.error, /--paraver-trace/);
});

test('the roof has the precision of most FLOPs and the highest peak, as in carm paraver', async (t) => {
  const singles = traceOf(['PAPI_DP_OPS', 'PAPI_SP_OPS', 'PAPI_LST_INS'], [[1000, 3000, 500]]);
  const roofs = { 'zed/benchmarks.jsonl': lines(roof(9)) };
  for (const [files, options, expected] of [
    [{}, [], 'box x86_avx2 f64 1'], [singles, [], 'box x86_avx2 f32 1'],
    [singles, ['--data-type', 'f64'], 'box x86_avx2 f64 1'], [{}, ['--isa', 'x86'], 'box x86 f64 1'],
  ]) {
    const service = await serveTrace(t, { ...roofs, ...TRACED, ...files }, [...TRACE, ...options]);
    const { machine, isa, type, threads } = (await service.get('paraver/roof')).roof;
    assert.equal([machine, isa, type, threads].join(' '), expected);
    const printed = JSON.parse(execFileSync(CARM, ['paraver', TRACE[1], '--format=json', '--results-dir', service.results, ...options],
      { cwd: service.home, env: service.env, stdio: 'pipe' })).roof;
    assert.equal([printed.machine, printed.isa, printed.data_type, printed.threads].join(' '), expected);
  }
});

test('a requested type is found, even where the declared ISA has no roof of it', async (t) => {
  const service = await serveTrace(t, TRACED, [...TRACE, '--isa', 'x86']);
  const { isa, type, suits_trace } = (await service.get('paraver/roof', { type: 'f32' })).roof;
  assert.deepEqual([isa, type, suits_trace], ['x86_avx2', 'f32', false]);
});

test('an export takes the ceilings that the request names', async (t) => {
  const service = await serveTrace(t, TRACED, TRACE);
  // Burst 0 has 1 GFLOP/s at 1/8 FLOP/B, and burst 2 has 32 at 2.
  for (const [query, first, third] of [
    [{}, 1 / 2, 1], [{ ratio: '1:0' }, 1 / 2.5, 32 / 40], [{ threads: 4 }, 1 / 8, 1 / 4],
    [{ threads: 4, normalize: 1 }, 1 / 2, 1], [{ ratio: '1:0', operations: 'add' }, 1 / 2.5, 1],
  ]) {
    assert.equal((await service.call('POST', 'paraver/export', { name: 'rel', ...query })).status, 200);
    const values = exported(service, 'rel_dram');
    assert.deepEqual([values[0], values[2]], [first, third], JSON.stringify(query));
  }
  const { status, json } = await service.call('POST', 'paraver/export', { name: 'rel', machine: 'gone' });
  assert.deepEqual([status, /there is no roof/.test(json.error)], [409, true]);
});

test('an export that cannot be written says so, and tells Paraver nothing', async (t) => {
  const service = await serveTrace(t, TRACED, TRACE);
  mkdirSync(join(service.home, 'carm_ai.csv'));
  const { status, json } = await service.call('POST', 'paraver/export', { name: 'ai' });
  assert.equal(status, 500);
  assert.match(json.error, /cannot write .*carm_ai.csv/);
  await service.call('POST', 'paraver/export', { name: 'gflops' });
  await eventually(() => assert.match(service.printed, /carm_gflops/));
  assert.doesNotMatch(service.printed, /carm_ai/);
});

test('the dashboard answers while the trace is read', async (t) => {
  const service = prepare(t);
  const pipe = join(service.home, 'slow.prv');
  execFileSync('mkfifo', [pipe]);
  copyFileSync(join(service.home, 'solver.pcf'), join(service.home, 'slow.pcf'));
  await service.start(['--gui-port=0', '--paraver-trace', 'slow.prv']);
  assert.deepEqual(await service.get('paraver'), { trace: 'slow.prv', progress: 0 });
  assert.equal((await service.call('GET', 'paraver/plot')).status, 409);
  assert.equal((await service.call('POST', 'paraver/export', { name: 'ai' })).status, 409);
  assert.equal((await service.get('paraver/roof')).roof.machine, 'box');
  const writer = await open(pipe, 'w');
  await writer.writeFile(TRACED['../solver.prv']);
  await writer.close();
  assert.equal((await loadedTrace(service)).bursts, 6);
});

test('options that need another are refused', async (t) => {
  const service = prepare(t);
  for (const [options, pattern] of [
    [['--paraver-window-csv', 'phases.csv'], /needs a trace; name it with --paraver-trace/],
    [[...TRACE, '--paraver-use-semantic-window'], /needs a window; name it with --paraver-window-csv/],
    [['--isa', 'x86'], /describe a trace/],
  ]) {
    const [status, log] = await service.refusal(options);
    assert.notEqual(status, 0);
    assert.match(log, pattern);
  }
});

test('Paraver_CARM.py takes the arguments of Paraver\'s menu', async (t) => {
  const service = prepare(t);
  const wrapper = join(service.home, 'Paraver_CARM.py');
  copyFileSync(new URL('../../scripts/packaging/Paraver_CARM.py', import.meta.url), wrapper);
  symlinkSync(CARM, join(service.home, 'carm'));
  const odd = 'a "$b" *';
  writeFiles(service.home, Object.fromEntries(['solver.prv', 'solver.pcf', 'phases.csv', 'phases.legend.csv'].map((name) => [`${odd}/${name}`, TRACED[`../${name}`]])));
  await service.start(['--gui-port=0', '--color_csv', '--mask_csv', '-ac', '--min_dur', '5', '-d', '--csv', `${odd}/phases.csv`, `${odd}/solver.prv`], [wrapper]);
  const { trace, use_semantic_window, plotted } = await loadedTrace(service);
  assert.deepEqual([trace.endsWith(`/${odd}/solver.prv`), use_semantic_window, plotted], [true, true, 4]);
  assert.match(service.log, /-ac is ignored.*--min_dur is ignored.*debug: /s);

  const run = (...words) => spawnSync(wrapper, words, { encoding: 'utf8', timeout: 20_000 });
  assert.equal(run('-v').stdout, execFileSync(CARM, ['--version'], { encoding: 'utf8' }));
  for (const words of [[], ['--csv'], ['--colour', 'a.prv'], ['a.prv', 'b.prv']]) {
    const { status, stderr } = run('--gui-host=127.0.0.1', ...words);
    assert.deepEqual([status, /^Paraver_CARM.py: error: .*; /.test(stderr)], [2, true], stderr);
  }
});

test('--paraver-use-semantic-window starts at the window\'s extent', async (t) => {
  const window = `${TRACED['../phases.csv'].split('\n')[0]}\n1.1.1\t1000.00\t2000.00\t2.00\n`;
  const service = await serveTrace(t, { ...TRACED, '../phases.csv': window }, [...WINDOW, '--paraver-use-semantic-window']);
  const { filter, window_filter, use_semantic_window } = await service.get('paraver');
  assert.deepEqual([filter.from_s, filter.to_s, window_filter.to_s, use_semantic_window], [0, 0.008, 0.003, true]);
  // The row's start is rounded to 0.01 us, so the burst may have begun that much earlier.
  near(window_filter.from_s, 0.001, 1e-5);
});
