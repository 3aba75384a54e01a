// Every run of the fixtures, in every aggregation, gives one answer in all formats and in the API.
import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { cpSync, existsSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import test from 'node:test';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';

import { BOUNDED, heatFiles, lines, point, roof, run } from './records.js';
import { CARM, near, SAMPLES, serve, Service, writeFiles } from './service.js';

const FIXTURES = fileURLToPath(new URL('../fixtures', import.meta.url));
const AGGREGATIONS = ['global', 'rank', 'thread', 'region_merged', 'region_per_thread', 'function', 'loop'];

/** A slow start on one thread, the work on four, and roofs at two frequencies, of which the lower is newer. */
const DISPUTED = {
  'disputed/benchmarks.jsonl': lines([1, 4].flatMap((threads) => [
    ...roof(threads, { num_threads: threads, actual_frequency_hz: 3e9 }),
    ...roof(threads / 2, { num_threads: threads, actual_frequency_hz: 1.5e9, timestamp: '2026-01-02T00:00:00' }),
  ])),
  'disputed/applications.jsonl': lines([run('disputed', [point('disputed_start', 1, 0.001, 9), point('disputed_work', 16, 32, 1, { num_threads: 4 })])]),
};

const RANGES = { 'bounded/benchmarks.jsonl': lines(roof()), 'bounded/applications.jsonl': lines([BOUNDED]) };

const carm = async (service, ...words) =>
  (await promisify(execFile)(CARM, words, { env: service.env, cwd: service.home, maxBuffer: 2 ** 26 })).stdout;

async function serveFixtures(t) {
  const service = new Service();
  t.after(() => service.remove());
  cpSync(join(FIXTURES, 'released-b6579bd/results'), service.results, { recursive: true });
  await carm(service, 'import', '--output-dir', service.results, service.results);
  await carm(service, 'convert', join(FIXTURES, 'legacy'), '--from', 'legacy-csv', '--to', 'jsonl', '--output-dir', service.results);
  renameSync(join(service.results, 'box'), join(service.results, 'legacy'));
  writeFiles(service.results, { ...heatFiles(), ...DISPUTED, ...RANGES });
  if (existsSync(SAMPLES)) cpSync(SAMPLES, service.results, { recursive: true });
  else t.diagnostic('the sample results in ../shared are absent');
  return service.start();
}

const csvCells = (line) => [...`${line},`.matchAll(/("(?:[^"]|"")*"|[^,]*),/g)].map(([, cell]) => cell.replace(/^"(.*)"$/, '$1').replaceAll('""', '"'));

function checkCsv(text, { points }) {
  const [header, ...rows] = text.trimEnd().split(/\r?\n/).map(csvCells);
  assert.equal(rows.length, points.length);
  rows.forEach((cells, i) => {
    const row = Object.fromEntries(header.map((key, column) => [key, cells[column]]));
    const { name, verdict, mostly, quality, findings: [{ cause = '', evidence = '', remedy = '' } = {}] } = points[i];
    assert.deepEqual([row.name, row.limit, row.cause, row.evidence, row.remedy, row.quality], [name, verdict?.limit ?? mostly ?? '', cause, evidence, remedy, quality.join(' ')]);
    for (const key of ['seconds', 'share', 'flops', 'bytes', 'intensity', 'gflops', 'gbps', 'threads', 'line_utilization', 'headroom', 'saving_seconds']) {
      const expected = key === 'headroom' ? verdict?.headroom : points[i][key];
      if (expected === undefined) assert.equal(row[key], '', key);
      else near(Number(row[key]), expected);
    }
    for (const key of ['flops', 'bytes', 'intensity', 'gflops', 'gbps']) {
      assert.deepEqual([row[`${key}_least`], row[`${key}_most`]].filter(Boolean).map(Number), points[i][`${key}_range`] ?? []);
    }
  });
}

/** To the three digits that the text has. */
function checkShown(cell, expected, unit = 1) {
  if (expected === undefined) assert.equal(cell, 'n/a');
  else if (Array.isArray(expected)) expected.forEach((end, i) => checkShown(cell.split('..')[i], end));
  else near(parseFloat(cell) * unit, expected, 0.0051);
}

function checkText(text, { aggregation, seconds: total, first_steps, points }) {
  const TITLES = { global: 'Point', rank: 'Rank', thread: 'Thread', function: 'Function', loop: 'Loop' };
  const [header, ...rows] = text.split('\n\n')[first_steps.length ? 2 : 1].trimEnd().split('\n').map((line) => line.trim().split(/ {2,}/));
  const paragraphs = text.split('\n\n').map((paragraph) => paragraph.replace(/\s+/g, ' ').trim());
  assert.deepEqual([header[1], rows.length], [TITLES[aggregation] ?? 'Region', points.length]);
  const steps = paragraphs.find((one) => one.startsWith('Do first:'))?.split(' - ').slice(1) ?? [];
  assert.equal(steps.length, first_steps.length);
  first_steps.forEach(({ point, finding }, i) => assert.ok(steps[i].endsWith(points.find(({ index }) => index === point).findings[finding].remedy)));
  rows.forEach(([, , time, , intensity, gflops, headroom, , cause], i) => {
    const { name, seconds, share = 1, verdict, findings } = points[i];
    checkShown(time, seconds, { s: 1, ms: 1e-3, us: 1e-6 }[time.split(' ')[1]]);
    checkShown(intensity, points[i].intensity ?? points[i].intensity_range);
    checkShown(gflops, points[i].gflops ?? points[i].gflops_range);
    checkShown(headroom, verdict?.headroom);
    assert.equal(cause, findings[0]?.title ?? 'n/a');
    const told = findings.filter(({ saving_seconds }) => !(saving_seconds < total / 100));
    if (share < 0.01 || !told.length) return;
    const paragraph = paragraphs.find((one) => one.startsWith(`${i + 1}. ${name} `));
    const roofText = findings.some(({ loop }) => loop) ? '' : verdict?.ceiling && `Limit: ${verdict.limit} (${verdict.isa} ${verdict.type} on ${verdict.threads} thread`;
    for (const part of [roofText ?? '', ...told.map(({ evidence }) => evidence)]) assert.ok(paragraph.includes(part), `${paragraph} lacks ${part}`);
  });
}

function checkHtml(text, json, benchmarks) {
  const { data } = JSON.parse(/<script id="contents" type="application\/json">(.*?)<\/script>/s.exec(text)[1]);
  const { left_out, points, ...rest } = data.analyses[0];
  for (const holder of [rest, ...points]) delete holder.breakdown;
  assert.deepEqual([left_out, { ...rest, points }], [0, json]);
  assert.deepEqual(data.benchmarks, benchmarks);
}

function checkApi(answer, json) {
  const inOrder = { ...json, points: [...json.points].sort((a, b) => a.index - b.index) };
  assert.deepEqual(Object.fromEntries(Object.keys(json).map((key) => [key, answer[key]])), inOrder);
  assert.deepEqual(answer.roof, json.roof);
}

test('the text, JSON, CSV and HTML reports and the API agree on the view, roof, numbers and findings', async (t) => {
  const service = await serveFixtures(t);
  const { machines } = await service.get('machines');
  const runs = JSON.parse(await carm(service, 'runs', '--results-dir', service.results, '--format', 'json'));
  const seen = new Set();

  for (const { name: machine, run_count, benchmarks } of machines) {
    const ids = runs.filter((listed) => listed.machine === machine).map(({ id }) => id);
    assert.deepEqual([(await service.get('runs', { machine })).runs.map(({ id }) => id), run_count], [ids, ids.length]);
    for (const id of ids) {
      for (const aggregation of [undefined, ...AGGREGATIONS]) {
        const options = [id, '--results-dir', service.results, '--machine-name', machine, '--top', '1000', ...(aggregation ? ['--aggregation', aggregation] : [])];
        const report = (format) => carm(service, 'report', ...options, '--format', format);
        const answer = await service.get('points', { machine, run: id, ...(aggregation && { aggregation }) });
        if (aggregation && answer.aggregation !== aggregation) {
          await assert.rejects(report('json'), /has no raw rows|was not counted by/);
          continue;
        }
        const [jsonText, text, csv, html] = await Promise.all(['json', 'text', 'csv', 'html'].map(report));
        const json = JSON.parse(jsonText);
        checkApi(answer, json);
        checkText(text, json);
        checkCsv(csv, json);
        checkHtml(html, json, benchmarks);
        for (const kind of [machine, json.aggregation, ...json.points.flatMap(({ findings }) => findings.map(({ cause }) => cause))]) seen.add(kind);
      }
    }
  }
  for (const kind of ['guest', 'legacy', 'bounded', 'box', ...AGGREGATIONS, 'compute', 'unexplained', 'uneven_speed']) assert.ok(seen.has(kind), kind);
});

test('the roof is the newest one, of the point with most FLOPs', async (t) => {
  const service = await serve(t, DISPUTED);
  // 32 GFLOP/s under 4 x 64 / 2.
  const { threads, frequency_hz, headroom } = (await service.newestPoints('disputed')).roof;
  assert.deepEqual([threads, frequency_hz, headroom], [4, 1.5e9, 4]);
});

test('a range stands in the place of each number that follows from it, and has no verdict', async (t) => {
  const service = await serve(t, RANGES);
  const [triad, wide] = (await service.newestPoints('bounded')).points;
  assert.deepEqual([triad.gflops, triad.intensity_range, triad.gbps_range, triad.bytes_range], [1, [0.125, 1], [1, 8], [2e9, 16e9]]);
  assert.deepEqual([wide.gflops_range, wide.intensity_range], [[8, 16], [4, 16]]);
  for (const absent of ['bytes', 'intensity', 'gbps', 'verdict', 'saving_seconds']) assert.deepEqual([triad[absent], wide[absent]], [undefined, undefined]);
  assert.deepEqual([wide.flops, wide.gflops, triad.findings, wide.findings], [undefined, undefined, [], []]);
});
