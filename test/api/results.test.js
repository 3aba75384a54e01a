// What the service makes of result files, as tools and editors leave them.
import assert from 'node:assert/strict';
import { appendFileSync, cpSync, existsSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import test from 'node:test';

import { APP, bandwidth, BOX, lines, point, roof, run } from './records.js';
import { near, SAMPLES, serve, writeFiles } from './service.js';

const runNames = async (service, query = {}) => (await service.get('runs', { machine: 'box', ...query })).runs.map(({ name }) => name);

test('the sample results load whole', { skip: !existsSync(SAMPLES) && 'the sample results in ../shared are absent' }, async (t) => {
  const service = await serve(t);
  cpSync(SAMPLES, service.results, { recursive: true });
  const { machines, problems } = await service.get('machines');
  assert.deepEqual([machines.length, problems], [2, []]);
  for (const { name } of machines) {
    const stored = readFileSync(join(SAMPLES, name, 'applications.jsonl'), 'utf8').trim().split('\n').map((line) => JSON.parse(line));
    const { runs } = await service.get('runs', { machine: name });
    assert.equal(runs.length, stored.length);
    for (const { metadata, points } of stored) {
      const answer = await service.get('points', { machine: name, run: runs.find(({ date }) => date === metadata.date).id });
      assert.deepEqual(answer.points.map((p) => [p.label, p.intensity, p.gflops, p.flops]),
        points.map((p) => [p.label, p.arithmetic_intensity, p.flops_per_second / 1e9, p.total_flops ?? undefined]));
    }
  }
  const { benchmarks } = machines.find(({ name }) => name.startsWith('EPYC'));
  const set = benchmarks.find(({ isa, threads }) => isa === 'x86_avx2' && threads === 1);
  near(set.bandwidths.find(({ level, ratio }) => level === 'L1' && ratio === '2:1').gbps, 338.2, 1e-3);
  assert.deepEqual([set.sweeps[0].points.length, set.mixed.length], [6, 2]);
});

test('a BOM, CRLF, blank lines, NaN, null and unknown fields all load', async (t) => {
  const odd = run('odd', [point('odd_a', 2, 4, 1, { total_flops: 'NAN', num_ranks: null, novelty: [1] }), point('odd_b', 2, 4)]);
  const windows = (text) => `\ufeff${text.replaceAll('\n', '\r\n\r\n').replace('"NAN"', 'NaN')}`;
  const service = await serve(t, { 'box/benchmarks.jsonl': windows(lines([...roof(), { type: 'future' }])), 'box/applications.jsonl': windows(lines([odd])) });
  assert.deepEqual((await service.get('machines')).problems, []);
  const [a, b] = (await service.newestPoints('box')).points;
  assert.deepEqual([a.flops, a.gflops, a.intensity, a.ranks, a.verdict, a.bytes], [undefined, undefined, undefined, undefined, undefined, 2e9]);
  assert.deepEqual([b.intensity, b.gflops, b.verdict.headroom], [2, 4, 8]);
});

test('a bad line is skipped and reported with its file and number, and the rest loads', async (t) => {
  const service = await serve(t, {
    'box/applications.jsonl': `{"cut": \n${lines([APP])}\n[1]\n${lines([run('last', [])])}`,
    'box/benchmarks.jsonl': lines([...roof(), bandwidth('L1', 0)]),
  });
  const { problems, machines } = await service.get('machines');
  assert.deepEqual(problems.map(({ file, line }) => `${file}:${line}`), ['box/benchmarks.jsonl:7', 'box/applications.jsonl:1', 'box/applications.jsonl:4']);
  assert.deepEqual([machines[0].run_count, machines[0].benchmarks[0].bandwidths[0].gbps], [2, 256]);
  assert.match(service.log, /box\/applications.jsonl:4: skipped/);
});

test('it notices records that others append, finish, replace and remove', async (t) => {
  const service = await serve(t, BOX);
  const path = join(service.results, 'box/applications.jsonl');
  const { revision } = await service.get('status');
  assert.equal((await service.get('status')).revision, revision);
  const line = lines([run('later', [], { date: '2026-05-01T00:00:00' })]);
  appendFileSync(path, line.slice(0, 40));
  assert.deepEqual(await runNames(service), ['app']);
  appendFileSync(path, line.slice(40));
  assert.deepEqual(await runNames(service), ['later', 'app']);
  assert.notEqual((await service.get('status')).revision, revision);
  assert.deepEqual((await service.get('machines')).problems, []);
  writeFiles(service.results, { 'box/applications.jsonl': lines([run('other', [])]) });
  assert.deepEqual(await runNames(service), ['other']);
  rmSync(join(service.results, 'box'), { recursive: true });
  assert.deepEqual((await service.get('machines')).machines, []);
});

test('runs are searched by every word, and limited', async (t) => {
  const runs = ['Alpha', 'beta', 'alphabet'].map((name, i) => run(name, [], { date: `2026-0${i + 1}-01T00:00:00` }));
  const service = await serve(t, { 'box/applications.jsonl': lines(runs) });
  assert.deepEqual(await runNames(service, { search: 'alpha' }), ['alphabet', 'Alpha']);
  assert.deepEqual(await runNames(service, { search: 'bet 2026-02' }), ['beta']);
  assert.deepEqual(await runNames(service, { limit: 1 }), ['alphabet']);
});

test('carm-roofline\'s zeros are missing values, and its hardware bytes are estimates', async (t) => {
  const foreign = (label, fields) => point(label, 1, 1, 1, { quality: undefined, ...fields });
  const points = [foreign('a'), foreign('b', { total_flops: 0, flops_per_second: 0 }), foreign('c', { total_bytes: 0, arithmetic_intensity: 0 })];
  const service = await serve(t, { ...BOX, 'box/applications.jsonl': lines([run('old', points, { method: 'PAPI HL' })]) });
  assert.deepEqual((await service.newestPoints('box')).points.map((p) => [p.gflops, p.intensity, p.verdict?.headroom, p.quality.join()]), [
    [1, 1, 16, 'bytes-estimated'],
    [undefined, undefined, undefined, 'bytes-estimated,flops-missing'],
    [1, undefined, undefined, 'bytes-missing'],
  ]);
});

test('an import is saved without duplicates, and reports its bad lines', async (t) => {
  const service = await serve(t, BOX);
  const upload = async (file, text) => (await service.call('POST', 'import', { machine: 'box', file }, text)).json;
  const fresh = run('fresh', [point('fresh_a', 1, 2)], { date: '2026-06-01T00:00:00' });
  const report = await upload('applications.jsonl', `${lines([APP, fresh])}oops\n${lines([fresh])}`);
  assert.deepEqual([report.added, report.duplicates, report.problems.map(({ line }) => line)], [1, 2, [3]]);
  assert.equal(readFileSync(join(service.results, 'box/applications.jsonl'), 'utf8'), lines([APP, fresh]));
  assert.deepEqual(await upload('benchmarks.jsonl', lines([...roof(), ...roof(8, { num_threads: 8 })])), { added: 6, duplicates: 6, problems: [] });
});

test('an import keeps the record that replaces another, and never goes back to an earlier one', async (t) => {
  const service = await serve(t);
  const version = (gflops, complete) => run('app', [point('app_a', 1, gflops)], { run_id: '00000000000000ab', complete });
  const upload = async (machine, ...records) => {
    const { added } = (await service.call('POST', 'import', { machine, file: 'applications.jsonl' }, lines(records))).json;
    return [added, (await service.newestPoints(machine)).points[0].gflops, (await service.get('runs', { machine })).total];
  };
  assert.deepEqual(await upload('both', version(1, false), version(2, true)), [1, 2, 1]);
  assert.deepEqual(await upload('both', version(1, false), version(2, true)), [0, 2, 1]);
  assert.deepEqual(await upload('both', version(1, false)), [0, 2, 1]);
  assert.deepEqual(await upload('both', version(2, true), version(3, true)), [1, 3, 1]);
  assert.deepEqual(await upload('late', version(1, false)), [1, 1, 1]);
  assert.deepEqual(await upload('late', version(2, true)), [1, 2, 1]);
});

test('two runs of carm-roofline from one second are both imported, once', async (t) => {
  const service = await serve(t);
  const twins = lines([1, 2].map((gflops) => run('app', [point('app_a', 1, gflops)])));
  const upload = async () => (await service.call('POST', 'import', { machine: 'box', file: 'applications.jsonl' }, twins)).json.added;
  assert.deepEqual([await upload(), await upload(), await runNames(service)], [2, 0, ['app', 'app']]);
});

test('settings are merged into carm-roofline\'s file, also after an editor saved it', async (t) => {
  const service = await serve(t);
  writeFiles(service.home, { '.config/carm/gui-settings.json': '\ufeff{\r\n "line_width": 2,\r\n "theirs": "kept"\r\n}\r\n' });
  assert.equal((await service.call('PATCH', 'settings', {}, '[]')).status, 400);
  await service.call('PATCH', 'settings', {}, { power2_ticks: true });
  const stored = readFileSync(join(service.home, '.config/carm/gui-settings.json'), 'utf8');
  assert.deepEqual(JSON.parse(stored), { line_width: 2, theirs: 'kept', power2_ticks: true });
});

test('a setting whose number was typed in quotes is that number', async (t) => {
  const service = await serve(t);
  writeFiles(service.home, { '.config/carm/gui-settings.json': '{"line_width": "2.5", "roof_fill_mode": "none"}' });
  assert.deepEqual(await service.get('settings'), { line_width: 2.5, roof_fill_mode: 'none' });
});

test('a damaged settings file is named, and not overwritten', async (t) => {
  const service = await serve(t);
  writeFiles(service.home, { '.config/carm/gui-settings.json': '{"line_width": ' });
  assert.deepEqual(await service.get('settings'), {});
  const { status, json } = await service.call('PATCH', 'settings', {}, { power2_ticks: true });
  assert.equal(status, 409);
  assert.match(json.error, /gui-settings.json.*repair or remove it/);
  assert.equal(readFileSync(join(service.home, '.config/carm/gui-settings.json'), 'utf8'), '{"line_width": ');
});

test('a number that cannot be read and a date of another form are problems of their line', async (t) => {
  const quoted = run('quoted', [point('p', 1, 1, 1, { total_bytes: '1 GB' })]);
  const shares = run('shares', [point('p', 1, 1, 1, { optional_fractions: { 'cache-residency': { l1: '1,0' } } })]);
  const dates = ['02/03/2026 10:14', '2026-03-02 10:14:07', 46083.4, '2026-03-02T10:14:07.48', '2026-03-02'].map((date) => run('dated', [], { date }));
  const service = await serve(t, {
    'box/applications.jsonl': lines([APP, quoted, shares, ...dates]),
    'box/benchmarks.jsonl': lines(roof(1, { timestamp: '1.3.2026' }).flatMap((record) => Array(4).fill(record))),
  });
  const problemsOf = async (name) => (await service.get('machines')).problems.filter(({ file }) => file === `box/${name}.jsonl`);
  assert.deepEqual((await problemsOf('applications')).map(({ line, message }) => [line, /^its (\w+) .*'(.*)'/.exec(message).slice(1).join(' ')]), [
    [2, 'total_bytes 1 GB'], [3, 'l1 1,0'], [4, 'date 02/03/2026 10:14'], [5, 'date 2026-03-02 10:14:07'], [6, 'date 46083.4'],
  ]);
  assert.equal((await service.get('runs', { machine: 'box' })).total, 8);
  const benchmarks = await problemsOf('benchmarks');
  assert.deepEqual([benchmarks.length, benchmarks.at(-1).message], [21, '4 more lines have such numbers or dates']);
  writeFiles(service.results, { 'box/applications.jsonl': lines([APP]) });
  assert.deepEqual(await problemsOf('applications'), []);
});
