// The page's modules that need no browser.
import assert from 'node:assert/strict';
import test from 'node:test';

import { withoutOverlap } from '../../web/data/without-overlap.js';
import { orderOf } from '../../web/jobs/form.js';
import { nextSort, COLUMNS, sortRows } from '../../web/model/columns.js';
import { csvCell } from '../../web/model/csv.js';
import * as format from '../../web/model/format.js';
import { ceilingsAbove, fullRange, levelShare, logTicks, mixedRegion, tickLabel } from '../../web/model/geometry.js';
import { shortenApart } from '../../web/model/names.js';
import { chooseRoof } from '../../web/model/roof-choice.js';
import { buildScene } from '../../web/model/scene.js';
import { DEFAULT_SETTINGS, readSettings } from '../../web/model/settings.js';
import { decodeView, encodeView } from '../../web/model/view.js';
import { clipSegment, Space } from '../../web/plot/space.js';

const set = (isa, type, threads, fields = {}) => ({
  isa, type, threads, frequency_hz: 0, mixed: [], sweeps: [],
  peaks: [{ name: 'add', operation: 'add', title: 'add', gflops: 32 }, { name: 'mul', operation: 'mul', title: 'mul', gflops: 30 }, { name: 'FMA', operation: 'fma', title: 'FMA', gflops: 64 }],
  bandwidths: [{ name: 'L1', level: 'L1', ratio: '2:1', gbps: 256 }, { name: 'DRAM', level: 'DRAM', ratio: '2:1', gbps: 16 }],
  ...fields,
});

function sceneOf(benchmarks, points, settings = {}) {
  const data = { run: { id: 'a', name: 'app', date: '' }, total: points.length, points };
  const layer = { card: {}, machine: { name: 'box' }, choice: chooseRoof([benchmarks], {}), runs: [data] };
  return buildScene([layer], { ...DEFAULT_SETTINGS, ...settings });
}

test('a view survives its URL', () => {
  const view = {
    page: 'profile', aggregation: 'rank', zoom: [0.125, 4, 1, 64], selected: '0:a:0:x&y=#%', sort: '-gflops', opened: ['0:a:0:x,y', '0:a:0:z'],
    followed: 'a b/1', side: 'timeline', rank: 'each', normalize: true, mixed: true, base: 'newer',
    bursts: { from_s: 0, to_s: 0.25, min_intensity: 1e-5, semantic: 0, burst: 7, coloring: 'age', zoom: [1, 2, 3, 4] },
    cards: [{ machine: 'a b&c,%2C', threads: 4, runs: ['1', '2'] }, { frequency_hz: 0, runs: [], hidden: true }, {}],
  };
  assert.deepEqual(decodeView(`#${encodeView(view)}`), view);
  assert.equal(encodeView(decodeView('')), '');
});

test('a mangled URL gives a valid view', () => {
  for (const zoom of ['0,1,1,2', '2,1,1,2', '1,2,3', '1,Infinity,1,2', 'x']) assert.equal(decodeView(`zoom=${zoom}`).zoom, undefined);
  assert.deepEqual(decodeView('roofs=-3&threads=many&%').cards, [{}]);
  assert.equal(decodeView('roofs=999999').cards.length, 10);
});

test('settings are held to their kind and range', () => {
  const stored = { line_width: 99, marker_base_size: '7', roof_fill_mode: 'toString', show_roof_fills: false, power2_ticks: true, other: 1 };
  assert.deepEqual(readSettings(stored), { ...DEFAULT_SETTINGS, line_width: 5, roof_fill_mode: 'none', power2_ticks: true });
});

test('an open card takes the roof of its run, and lists offer only complete roofs', () => {
  const sets = [set('x86', 'f32', 1), set('x86', 'f64', 1), set('avx', 'f64', 2), set('avx', 'f64', 16), set('sse', 'f64', 1, { peaks: [] })];
  assert.equal(chooseRoof(sets, {}).set, sets[1]);
  assert.equal(chooseRoof(sets, {}, { isa: 'avx', type: 'f64', threads: 16, frequency_hz: 0 }).set, sets[3]);
  const throttled = set('x86', 'f64', 1, { frequency_hz: 2e9 });
  assert.equal(chooseRoof([throttled, set('x86', 'f64', 1, { frequency_hz: 3e9 })], {}, throttled).set, throttled);
  assert.deepEqual(chooseRoof(sets, {}).options.isa, ['avx', 'x86']);
  const { chosen, options, operations } = chooseRoof(sets, { isa: 'avx', type: 'f32', ratio: '9:1', operations: ['div'] });
  assert.deepEqual([chosen, options.threads, options.type, operations], [{ isa: 'avx' }, [2, 16], ['f64'], ['add', 'fma']]);
  assert.equal(chooseRoof([sets[4]], {}), undefined);
});

test('a ceiling that a verdict names is drawn, once', () => {
  const benchmarks = set('x86', 'f64', 1);
  const inPlace = { name: 'DRAM in place', level: 'DRAM' };
  benchmarks.bandwidths.push({ ...inPlace, ratio: '1:1 in place', gbps: 24 }, { ...inPlace, ratio: '2:1 in place', gbps: 22 });
  const slopes = (ceiling) => {
    const verdict = { limit: 'worded in any way', ceiling, isa: 'x86', type: 'f64', threads: 1, frequency_hz: 0 };
    return sceneOf(benchmarks, [{ label: 'a', verdict }]).roofs[0].slopes.map(({ gbps }) => gbps);
  };
  assert.deepEqual(slopes({ name: 'DRAM', ratio: '2:1' }), [256, 16]);
  assert.deepEqual(slopes({ name: 'DRAM in place', ratio: '1:1 in place' }), [256, 16, 24]);
});

test('normalizing divides each roof and point by its own threads, and guesses none', () => {
  const points = [{ label: 'a', intensity: 1, gflops: 12, busy_threads: 2 }, { label: 'b', intensity: 1, gflops: 12 }];
  const { roofs, marks } = sceneOf(set('x86', 'f64', 4), points, { normalize_by_threads: true });
  assert.deepEqual([roofs[0].peaks[0].gflops, roofs[0].slopes[0].gbps, marks[0].y, marks[1].isPlotted], [16, 64, 6, false]);
});

test('the range holds every point, and the geometry follows the roof', () => {
  const scene = sceneOf(set('x86', 'f64', 1), [{ label: 'a', intensity: 1e-4, gflops: 1e-3 }, { label: 'b', intensity: 900, gflops: 700 }, { label: 'c', intensity: 0, gflops: 0 }]);
  assert.deepEqual(fullRange(scene), [2 ** -14, 2048, 2 ** -11, 1024]);
  assert.deepEqual(mixedRegion(scene.roofs), { from: 32 / 256, to: 64 / 16 });
  const above = (x, y) => ceilingsAbove(scene.roofs, { x, y }).map(({ name, gflops }) => [name, gflops]);
  assert.deepEqual(above(0.0625, 0.5), [['DRAM', 1], ['L1', 16]]);
  assert.deepEqual(above(1, 20), [['add', 32], ['FMA', 64]]);
});

test('a plus bucket covers the levels beyond it', () => {
  assert.deepEqual(['L1', 'L2', 'L3', 'DRAM'].map((level) => levelShare({ l1: 0.1, l2: 0.2, l3plus: 0.7 }, level)), [0.1, 0.2, 0.7, 0.7]);
});

test('ticks are powers of two, thinned to fit, and round numbers in between', () => {
  assert.deepEqual(logTicks(0.2, 5, 10), [0.25, 0.5, 1, 2, 4]);
  assert.deepEqual(logTicks(1 / 16, 16, 5), [1 / 16, 1 / 4, 1, 4, 16]);
  assert.deepEqual(logTicks(1.05, 1.45, 10), [1.1, 1.2, 1.3, 1.4]);
  assert.deepEqual([tickLabel(1 / 16, false), tickLabel(1 / 1024, true), tickLabel(1.5, true)], ['1/16', '2⁻¹⁰', '1.5']);
});

test('numbers keep three digits, and a missing one is never 0', () => {
  assert.deepEqual([0.08333, 99.97, 1234.5, 0, undefined, NaN].map(format.number), ['0.0833', '100', '1,235', '0', 'n/a', 'n/a']);
  assert.deepEqual([0.99999, 0.0125, 2e-6, undefined].map(format.duration), ['1.00 s', '12.5 ms', '2.00 µs', 'n/a']);
  assert.deepEqual([999.9e6, 0, undefined].map((bytes) => format.amount(bytes, 'B')), ['1.00 GB', '0 B', 'n/a']);
});

test('a formula stays text in CSV', () => {
  assert.deepEqual(['=1+1', '+a', '-a', '@a', ' =a', 'a,"b"', 'a;=1', -2, undefined].map((value) => csvCell(value)),
    ["'=1+1", "'+a", "'-a", "'@a", "' =a", '"a,""b"""', '"a;=1"', '-2', '']);
});

test('rows sort with unknown values last, and names by their numbers', () => {
  const rows = [{ label: 'rank10', gflops: 2 }, { label: 'rank9' }, { label: 'rank1', gflops: 10 }].map((point) => ({ point }));
  const order = (sort) => sortRows(rows, sort).map(({ point }) => point.label).join();
  assert.deepEqual(['gflops', '-gflops', 'name'].map(order), ['rank10,rank1,rank9', 'rank1,rank10,rank9', 'rank1,rank9,rank10']);
  assert.deepEqual([nextSort('name', COLUMNS[0]), nextSort('name', COLUMNS[1])], ['-name', '-share']);
});

test('a form gives only the options that the user changed', () => {
  const fields = [
    { name: 'threads', kind: 'words' }, { name: 'test', kind: 'one', initial: 'roofline' }, { name: 'name' }, { name: 'blank' }, { name: 'sim-cmd' },
    { name: 'dry-run', kind: 'switch' }, { name: 'off', appliesTo: () => false }, { name: 'command', isApart: true },
  ];
  const values = { threads: ' 1, 2  4,', test: 'roofline', name: '--help', blank: ' ', 'sim-cmd': 'qemu {binary}', 'dry-run': true, off: '1', command: './a b' };
  assert.deepEqual(orderOf(fields, values), { command: './a b', options: ['--threads', '1', '2', '4', '--name=--help', '--sim-cmd', 'qemu {binary}', '--dry-run'] });
});

test('labels avoid each other, lines and the edges', () => {
  const area = { left: 0, right: 200, top: 0, bottom: 100 };
  const space = new Space(area);
  space.takeLine([0, 20], [200, 20]);
  const candidates = [[5, 80], [100, 20], [100, 50]].map((centre) => ({ centre, width: 40, height: 10, penalty: 0 }));
  assert.deepEqual(candidates.map(() => space.place(candidates)?.centre), [[100, 50], [100, 20], undefined]);
  assert.deepEqual(clipSegment([-100, 50], [300, 50], area), [[0, 50], [200, 50]]);
  assert.equal(clipSegment([0, 150], [200, 150], area), undefined);
});

test('the parts of a time are named largest first, and only where they matter', () => {
  const slept = { seconds: 10, time_parts: { own: 1, kernel: 0.01, off_cpu: 6.99, waiting: 2 } };
  assert.equal(format.timeNote(slept), '70% off the CPU, 20% waiting, 10% own work');
  assert.equal(format.timeNote({ seconds: 10, time_parts: { own: 9.6, kernel: 0.4 } }), '');
  assert.equal(format.timeNote({ seconds: 10, overhead_estimate_seconds: 2 }), 'measuring added an estimated 2.00 s');
});

test('long names are cut where they are alike', () => {
  const names = ['float', 'double', 'double, 😀'].map((type) => `${'outer::'.repeat(6)}Grid<${type}>${'::inner'.repeat(6)}`);
  const cut = [...names, 'short'].map(shortenApart(names, 34));
  assert.deepEqual([new Set(cut).size, cut[3]], [4, 'short']);
  assert.ok(cut.every((name) => [...name].length <= 34));
  assert.match(cut[0], /^outer.*float.*inner$/);
});

test('a caller that asks again and again still lets each load be shown', async () => {
  let [loads, shown] = [0, 0];
  const load = withoutOverlap(async () => {
    loads++;
    await new Promise((resolve) => setImmediate(resolve));
  }, () => shown++);
  load();
  for (let poll = 0; poll < 3; poll++) await load();
  assert.deepEqual([loads, shown], [3, 3]);
});
