// Callers, listings, inclusive points, the roofline of instructions, and the time in MPI and OpenMP.
import assert from 'node:assert/strict';
import { execFileSync, spawnSync } from 'node:child_process';
import { readFileSync, rmSync, symlinkSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import test from 'node:test';

import { CODE_ID, codeFiles, hybridFiles, MARKUP_LINE, writeSource } from './code-runs.js';
import { HEAT_ID, heatFiles } from './records.js';
import { CARM, serve } from './service.js';

const RUN = { machine: 'box', run: CODE_ID };
const SOURCE = writeSource();

const rounded = (value) => JSON.parse(JSON.stringify(value, (_, one) => (typeof one === 'number' ? Number(one.toPrecision(9)) : one)));
const same = (actual, expected) => assert.deepEqual(rounded(actual), expected);
const report = (service, ...words) => spawnSync(CARM, ['report', '--results-dir', service.results, ...words], { encoding: 'utf8' });

async function queryFor(service, name, aggregation = 'function') {
  const { points } = await service.get('points', { ...RUN, aggregation });
  return { ...RUN, aggregation, point: points.find((point) => point.name === name).index };
}

const linkOf = ({ function: name, line, forks, seconds, share }) => [name, line?.split(':').pop() ?? '', forks, seconds, Math.round(100 * share)];

test('callers branch where the ways to a function do, and a library is entered by its functions', async (t) => {
  const service = await serve(t, codeFiles(SOURCE));
  const ways = [['dot', '', 0, 3, 100], ['step', '21', 1, 2, 67], ['main', '40', 1, 2, 67], ['check', '30', 1, 1, 33], ['main', '41', 1, 1, 33]];
  const dot = await service.get('callers', await queryFor(service, 'dot'));
  same([dot.callers.map(linkOf), dot.callees, dot.inclusive], [ways, [], { seconds: 3, flops: 6e9, bytes: 24e9 }]);
  same((await service.get('callers', await queryFor(service, 'libblas.so', 'library'))).callers.map(linkOf), ways);
  const step = await service.get('callers', await queryFor(service, 'step', 'inclusive'));
  same([step.callees.map(linkOf), step.is_apportioned], [[['solve', '20', 0, 6, 75], ['dot', '21', 0, 2, 25]], true]);
  same(await service.get('callers', await queryFor(service, '(other)')), { libraries: [{ name: 'libc.so.6', seconds: 1, flops: 0, bytes: 8e9 }] });
  assert.match(report(service).stdout, /of \(other\) are in these files[^]*libc.so.6 +1.00 s +0 +8.00 G/);
});

test('an inclusive point has its share of each callee, and says if that is apportioned', async (t) => {
  const service = await serve(t, codeFiles(SOURCE));
  const { points } = await service.get('points', { ...RUN, aggregation: 'inclusive' });
  const figures = ({ seconds, flops, bytes, instructions, quality }) => [seconds, flops / 1e9, bytes / 1e9, instructions.count / 1e9, quality.join()];
  same(Object.fromEntries(points.map((point) => [point.name, figures(point)])), {
    main: [10, 18, 80, 46, 'apportioned'],
    step: [8, 16, 64, 38, 'apportioned'],
    solve: [6, 12, 48, 30, ''],
    dot: [3, 6, 24, 12, ''],
    check: [1, 2, 8, 4, 'apportioned'],
    memcpy: [1, 0, 8, 4, 'apportioned'],
  });
  assert.match(report(service, '--aggregation', 'inclusive').stdout, /step +8.00 s +80.0% +0.250 +2.00 .*\[apportioned\]/);
  const step = await service.get('listing', await queryFor(service, 'step', 'inclusive'));
  same(step.parts[0].rows.map(({ number, seconds }) => [number, seconds]), [[20, 6], [21, 2]]);
});

test('the time that no sample explains is in no inclusive point', async (t) => {
  const service = await serve(t, codeFiles(SOURCE, { seconds: 10.5 }));
  const secondsOf = async (aggregation, name) => (await service.get('points', { ...RUN, aggregation })).points.find((point) => point.name === name).seconds;
  same([await secondsOf('function', '(other)'), await secondsOf('inclusive', 'main')], [1.5, 10]);
});

test('a library’s hot spot has the call that leads there, even from a caller without a name', async (t) => {
  const files = Object.entries(codeFiles(SOURCE)).map(([name, text]) =>
    [name, text.replaceAll('/absent/libblas', '/usr/lib/libblas').replaceAll('"step"', '"sim+0x2"').replace(/"line":"[^"]*:21",/, '')]);
  assert.match(report(await serve(t, Object.fromEntries(files))).stdout, /Under the call of dot by sim\+0x2\./);
});

test('a listing has the lines around the samples, and says when its file has changed', async (t) => {
  const source = writeSource();
  const service = await serve(t, codeFiles(source));
  const query = await queryFor(service, 'solve');
  const [{ rows, warning }] = (await service.get('listing', query)).parts;
  assert.deepEqual([rows.map(({ number }) => number), warning], [[1, 2, 3, 4, 5, 6, 7, 8], undefined]);
  same(rows[4], { number: 5, text: `    ${MARKUP_LINE}`, share: 0.75, seconds: 4.5 });
  same([rows[3].seconds, rows[3].loop.flops, rows[3].loop.name], [1.5, 12e9, 'solve loop at sim.c:4']);
  same((await service.get('listing', await queryFor(service, 'solve loop at sim.c:4', 'loop'))).parts[0].rows, rounded(rows));
  utimesSync(source, new Date(2030, 0), new Date(2030, 0));
  assert.match((await service.get('listing', query)).parts[0].warning, /sim.c has changed since the run/);
});

test('only a plain file is read as source', async (t) => {
  const source = writeSource();
  const service = await serve(t, codeFiles(source));
  const query = await queryFor(service, 'solve');
  for (const replace of [() => execFileSync('mkfifo', [source]), () => symlinkSync('/proc/self/status', source)]) {
    rmSync(source);
    replace();
    const [{ rows, warning }] = (await service.get('listing', query)).parts;
    same(rows.map(({ number, text = 'none' }) => [number, text]), [[4, 'none'], [5, 'none']]);
    assert.match(warning, /^cannot read .*sim.c, which has 100% of the function's time/);
  }
});

test('a read-only link gets no source unless the owner allows it, and no request names a file', async (t) => {
  for (const options of [[], ['--gui-share-source']]) {
    const service = await serve(t, codeFiles(SOURCE), ['--gui-port=0', ...options]);
    const path = `/api/v1/listing?${new URLSearchParams(await queryFor(service, 'solve'))}`;
    for (const [suffix, token] of [['', service.readToken], [`&token=${service.token}`, null]]) {
      const { json, text } = await service.send('GET', path + suffix, { token });
      assert.deepEqual([json.is_withheld, text.includes('x[i]')], [!options.length, options.length > 0]);
      assert.equal(json.parts[0].rows.find(({ number }) => number === 5).share, 0.75);
    }
    const asInstructions = await service.send('GET', `${path}&asm=1`, { token: service.readToken });
    assert.equal(asInstructions.json.parts.some((part) => part.has_instructions), options.length > 0);
    assert.equal((await service.send('GET', `${path}&path=/etc/passwd`)).text, (await service.send('GET', path)).text);
  }
});

test('a point or a run without code is refused', async (t) => {
  const service = await serve(t, codeFiles(SOURCE));
  for (const point of ['', '-1', '0.5', '3', '1e30', 'nan']) assert.equal((await service.call('GET', 'callers', { ...RUN, point })).status, 404);
  assert.equal((await service.call('GET', 'listing', await queryFor(service, '(other)'))).status, 409);
  assert.equal((await service.call('GET', 'callers', await queryFor(service, '(whole run)', 'global'))).status, 409);
  const withoutStacks = await serve(t, heatFiles());
  assert.match((await withoutStacks.call('GET', 'callers', { machine: 'box', run: HEAT_ID, point: 0 })).json.error, /has no call stacks/);
  assert.match(report(withoutStacks, '--aggregation', 'inclusive').stderr, /has no call stacks/);
  assert.match(report(withoutStacks, '--roofline', 'instructions').stderr, /instructions of run \w+ were not counted/);
});

test('an HTML report says that it holds source, and can do without', async (t) => {
  const service = await serve(t, codeFiles(SOURCE));
  const path = join(service.home, 'report.html');
  for (const options of [[], ['--no-source']]) {
    assert.equal(report(service, '-o', path, ...options).stderr.includes('holds the source'), !options.length);
    assert.equal(readFileSync(path, 'utf8').includes('x[i] += y[i]'), !options.length);
    assert.ok(!readFileSync(path, 'utf8').includes('a secret, far'));
  }
});

test('a run without FLOPs is judged by its instructions', async (t) => {
  const service = await serve(t, codeFiles(SOURCE, { hasFlops: false }));
  const { roofline, points: [{ instructions: { verdict, ...solve } }] } = await service.get('points', RUN);
  // 30 G instructions need 3.75 s of the 6 s, and 48 GB from DRAM only 3 s.
  same([roofline, solve, verdict.limit, verdict.headroom], ['instructions', { count: 30e9, per_byte: 0.625, giga_per_second: 5 }, 'at most instructions', 1.6]);
  assert.equal((await service.get('points', { ...RUN, aggregation: 'global' })).points[0].instructions.count, 46e9);
  assert.match(report(service).stdout, /Instr\/Byte +Ginstr\/s[^]*solve +6.00 s +60.0% +0.625 +5.00 +1.60x[^]*peak is the 8.00 Ginstr\/s/);
  assert.match(report(service, '--roofline', 'flops').stdout, /FLOP\/Byte[^]*solve +6.00 s +60.0% +0 +0 +2.00x/);
  assert.match(report(service, '--format', 'csv').stdout, /^solve,.*,30000000000,1.6\r?$/m);
  assert.equal((await (await serve(t, codeFiles(SOURCE))).get('points', RUN)).roofline, 'flops');
});

test('the time in MPI and in OpenMP is given by rank', async (t) => {
  const service = await serve(t, hybridFiles());
  const { mpi, openmp } = await service.get('points', RUN);
  same(mpi.by_rank.map(Object.values), [[1, 'node1', 9, 1, 0], [0, 'node0', 6, 4, 0]]);
  same(openmp.by_rank.map(Object.values), [[0, 'node0', 2, 4.5, 1, 2, 0.5, 0.75], [1, 'node1', 2, 9, 0, 0.5, 0, 1]]);
  assert.match(report(service).stdout, /1 +node1 +1.00 s +9.00 s [^]*0 +node0 +2 +4.50 s +1.00 s +2.00 s +500 ms +75.0%/);
});
