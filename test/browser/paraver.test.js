// The Paraver page: each control, the timeline, each export, and bad input. ../api/traces.js lists the bursts.
import assert from 'node:assert/strict';
import { readFileSync, realpathSync } from 'node:fs';
import { join } from 'node:path';

import { eventually, near } from '../api/service.js';
import { exported, TRACE, TRACED, traceOf, WINDOW } from '../api/traces.js';
import { browserTest } from './dashboard.js';

const PLACES = [[0.125, 1], [10, 80], [2, 32], [0.25, 5], [0.5, 0.1]];

const slide = (board, name, value) => board.page.getByRole('slider', { name, exact: true }).fill(String(value));

/** Waits until exactly the bursts of those ids are painted: a mark is an opaque patch, darker than the grid. */
function plots(board, ids) {
  return eventually(async () => {
    await board.shows('#bursts .heading', new RegExp(`${ids.length} of 6 bursts shown`));
    const isPainted = await Promise.all(PLACES.map(async (place) => {
      const [left, right] = await Promise.all([-2, 2].map((shift) => board.colour(...place, shift, '#bursts')));
      return left[3] === 255 && left.join() === right.join() && Math.min(...left) < 200;
    }));
    assert.deepEqual(PLACES.flatMap((_, id) => (isPainted[id] ? id : [])), ids);
  });
}

/** Where a time of a thread's row lies in the window. */
async function cell(board, row, milliseconds) {
  const { x, y, width, height } = await board.page.locator('#threads canvas').boundingBox();
  return [x + (width * milliseconds) / 8, y + (height * (row + 0.5)) / 2];
}

/** The row, and a millisecond, in which each of the first four bursts runs. */
const TIMES = [[0, 0.5], [0, 2], [0, 5], [1, 1]];

/** The red, green, blue and alpha of each of those in the timeline. */
const timelineColours = (board) => board.page.evaluate((times) => {
  const copy = new OffscreenCanvas(1000, 2).getContext('2d', { willReadFrequently: true });
  copy.drawImage(document.querySelector('#threads canvas'), 0, 0);
  return times.map(([row, milliseconds]) => [...copy.getImageData((1000 * milliseconds) / 8, row, 1, 1).data]);
}, TIMES);

const solidInTimeline = async (board) => (await timelineColours(board)).flatMap(([, , , alpha], id) => (alpha === 255 ? id : []));

async function write(board, button, last) {
  await board.click(button);
  await board.shows('#notices', new RegExp(`carm_${last}.csv`));
  await board.click('Dismiss');
}

browserTest('a trace opens on its bursts, and each filter works', TRACED, async (board, open) => {
  await board.shows('#top [aria-current]', /^Paraver$/);
  await board.shows('#paraver .roof-card summary', /x86_avx2, 1 thread, f64/);
  await board.shows('#bursts h1', /solver.prv\s+bytes-estimated/);
  await board.shows('#burst-controls', /Minimum AI\s+1.0e-5\s+Minimum duration\s+100 µs/);
  await plots(board, [0, 1, 2, 3]);
  await slide(board, 'Minimum duration', -6);
  await board.shows('#burst-controls', /Minimum duration\s+off/);
  await plots(board, [0, 1, 2, 3, 4]);

  // Of 8 ms in 1,000 steps, to the very starts of bursts 1 and 2.
  const range = await board.range('#bursts');
  await slide(board, 'From', 125);
  await slide(board, 'To', 375);
  await board.shows('.time-window', /0.001000 – 0.003000 s/);
  await plots(board, [1, 2, 4]);
  assert.deepEqual(await board.range('#bursts'), range);
  await slide(board, 'To', 374);
  await plots(board, [1, 4]);
  await slide(board, 'Minimum duration', -2.8);
  await plots(board, [1]);
  await board.page.waitForURL(/min_duration_s=0.00158/);
  await (await open(board.page.url())).shows('#paraver', /1 of 6 bursts.*0.001000 – 0.002992 s.*1.58 ms/s);
  await slide(board, 'From', 900);
  await board.shows('#bursts', /No burst passes the filters.*0.007200 – 0.007200 s/s);
  // A redraw comes between the link's click and whatever the browser does next.
  await board.page.evaluate(`[...document.querySelectorAll('nav a')].find((link) => link.textContent === 'CARM View').click();
    document.querySelector('[aria-controls=settings]').click();`);
  await board.hasColumn('Point', ['stream', 'solve', 'blur']);
  await board.click('Profile');
  await board.click('CARM View');
  await board.page.reload();
  await board.hasColumn('Point', ['stream', 'solve', 'blur']);
  await board.click('Paraver');
  await board.shows('#bursts', /0.007200 – 0.007200 s/);
}, { options: TRACE });

// 8 FLOPs on 10^4, 10^6 and 10^8 accesses of 8 bytes.
browserTest('the intensity filter goes down to off, and an assumed width is named', {
  ...TRACED, ...traceOf(['PAPI_DP_OPS', 'PAPI_LST_INS'], [[8, 1e4], [8, 1e6], [8, 1e8]]),
}, async (board) => {
  await board.shows('#bursts', /1 of 3 bursts.*an access counts as 8 bytes/s);
  await board.shows('#trace-exports', /Unavailable: loads and stores were not counted apart/);
  for (const [power, shown] of [[-6, 3], [-4, 1], [-3.8, 0]]) {
    await slide(board, 'Minimum AI', power);
    await board.shows('#bursts .heading', new RegExp(`${shown} of 3 bursts`));
  }
}, { options: TRACE });

browserTest('each colouring paints the bursts and has its legend; a tooltip has a burst\'s values', TRACED, async (board) => {
  const paints = (id, colour) => eventually(async () => assert.deepEqual(await board.colour(...PLACES[id], 0, '#bursts'), [...colour, 255]));
  await board.shows('#bursts .legend', /outside\nassemble\nsolve, "inner"/);
  await paints(0, [0, 128, 255]);
  await paints(3, [255, 64, 0]);
  await board.hasTooltip(0.25, 5, new RegExp('^Thread 1.2.2 worker Window value 3 \\(solve, "inner"\\) Intensity 0.250 FLOP/B Performance 5.00 GFLOP/s ' +
    'Bandwidth 20.0 GB/s Start 0 s Duration 2.00 ms Work 10.0 MFLOP, 40.0 MB Loads, stores 0.0%, 100.0% Scalar 20.0% AVX2 80.0%$'), '#bursts');

  await board.choose('Colour', 'Age');
  await board.shows('#bursts .legend', /0 s → 0.003 s/);
  await paints(0, [0xc6, 0xdb, 0xef]);
  await paints(2, [0x08, 0x30, 0x6b]);
  await board.choose('Colour', 'Load/store ratio');
  await board.shows('#bursts .legend', /All stores → Even → All loads/);
  const [stores, loads] = await Promise.all([3, 1].map((id) => board.colour(...PLACES[id], 0, '#bursts')));
  assert.ok(stores[0] > 4 * stores[2] && loads[2] > 4 * loads[0]);
  await board.choose('Colour', 'ISA');
  await board.shows('#bursts .legend', /Scalar\nSSE\nAVX2\nAVX512/);
  await paints(0, [0x1f, 0x77, 0xb4]);
  await paints(1, [0x2c, 0xa0, 0x2c]);
  await board.choose('Colour', 'Thread ID');
  await board.shows('#bursts .legend', /1.1.1\n1.2.2/);
  const threads = await Promise.all([0, 2, 3].map(async (id) => (await board.colour(...PLACES[id], 0, '#bursts')).join()));
  assert.deepEqual([threads[0] === threads[1], threads[0] === threads[2]], [true, false]);
  assert.ok((await board.drawn('#bursts')).some(({ text }) => text === '1.2.2'));

  await board.page.getByLabel('Use semantic window').check();
  await plots(board, [0, 1, 3]);
}, { options: WINDOW });

browserTest('the timeline and the plot follow each other', TRACED, async (board) => {
  const { page } = board;
  await plots(board, [0, 1, 2, 3]);
  await page.mouse.move(...(await cell(board, 0, 5)));
  await board.shows('#threads .tooltip', /Thread 1.1.1.*Start\s+3.00 ms\s+Duration\s+5.00 ms/s);
  await page.mouse.click(...(await cell(board, 0, 0.5)));
  // DRAM gives 16 GB/s x 1/8 FLOP/B.
  await board.hasTooltip(0.125, 2, /2.00× this burst @DRAM$/, '#bursts');
  await page.locator('#bursts canvas').first().press('Escape');
  await board.hasTooltip(10, 80, /Start 1.00 ms/, '#bursts');
  await eventually(async () => {
    const { x, width } = await page.locator('#threads .outline').boundingBox();
    near(x, (await cell(board, 0, 1))[0], 0.005);
    near(x + width, (await cell(board, 0, 3))[0], 0.005);
  });

  await page.mouse.move(...(await cell(board, 1, 0.5)));
  await page.mouse.down();
  await page.mouse.move(...(await cell(board, 1, 4)), { steps: 3 });
  await page.mouse.up();
  await plots(board, [1, 2]);
  const { x, width } = await page.locator('#threads .window').boundingBox();
  near(x + width, (await cell(board, 0, 4))[0], 0.005);
  await board.click('Zoom to the window');
  await board.shows('#threads .times', /0.0015 s.*0.0035 s(?!.*0.005 s)/s);
  await board.click('Show all times');
  await board.shows('#threads .times', /0.008 s/);
  await page.mouse.dblclick(...(await cell(board, 1, 7)));
  await plots(board, [0, 1, 2, 3]);

  await page.goto(`${page.url().split('#')[0]}#page=paraver&burst_zoom=1,4,16,64&burst=99&coloring=plaid`);
  await board.shows('#paraver', /1 of 6 bursts.*Only the bursts in the zoomed plot/s);
  await eventually(async () => assert.deepEqual(await solidInTimeline(board), [2]));
  await board.click('Reset zoom');
  await plots(board, [0, 1, 2, 3]);
}, { options: TRACE });

browserTest('each export can write every burst, whatever the sliders, and tells Paraver', TRACED, async (board, open) => {
  const { service, page } = board;
  await slide(board, 'From', 900);
  await page.getByLabel('Also the bursts that are not shown').check();
  // Under FMA at 64 GFLOP/s, and L1, L2, L3 and DRAM at 256, 128, 64 and 16 GB/s. The last row fills the trace's end.
  const expected = {
    'GFLOP/s': { gflops: [1, 80, 32, 5, 0.1, 0, 0] },
    Intensity: { ai: [0.12, 10, 2, 0.25, 0.5, 0, 0] },
    'Load share': { ldst_percent: [75, 100, 60, 0.01, 50, 0, 0] },
    'Roof above': { roofs: [4, 6, 3, 3, 4, 0, 0] },
    Region: { roofline_region: [1, 3, 2, 2, 2, 1, 0] },
    'Roof proximity': {
      rel_l1: [0.03, 1, 0.5, 0.08, 0, 0, 0], rel_l2: [0.06, 1, 0.5, 0.16, 0, 0, 0],
      rel_l3: [0.12, 1, 0.5, 0.31, 0, 0, 0], rel_dram: [0.5, 1, 1, 1, 0.01, 0, 0],
    },
  };
  const files = Object.values(expected).flatMap(Object.entries);
  for (const [button, windows] of Object.entries(expected)) await write(board, button, Object.keys(windows).at(-1));
  for (const [name, values] of files) assert.deepEqual(exported(service, name), values, name);
  assert.match(readFileSync(join(service.home, 'carm_roofs.legend.csv'), 'utf8'), /^1 "L1",0,255,0\n/);
  const paths = files.map(([name]) => join(realpathSync(service.home), `carm_${name}.csv`));
  await eventually(() => assert.deepEqual(service.printed.split('\n').slice(1, -1), paths.flatMap((path) => [`PARAVER_PROTOCOL open_csv ${path}`, path])));

  // The roof of 4 threads is 4 times as high, until it is normalized.
  await board.choose('Threads', '4');
  await board.shows('#bursts .notes', /The roof is that of 4 threads/);
  await page.getByLabel('Use semantic window').check();
  await write(board, 'Roof above', 'roofs');
  assert.deepEqual(exported(service, 'roofs'), [4, 4, 0, 4, 4, 0, 0]);
  await board.click('Normalize by threads');
  await write(board, 'Roof above', 'roofs');
  assert.deepEqual(exported(service, 'roofs'), [4, 6, 0, 3, 4, 0, 0]);

  const viewer = await open(page.url());
  await viewer.shows('#trace-exports', /read-only/);
  assert.equal(await viewer.page.locator('#trace-exports button:disabled').count(), 6);
}, { options: WINDOW });

browserTest('plot, timeline, counts and exports have the same bursts, and keep no times of the last window', TRACED, async (board, open) => {
  // Burst 3 runs on into this window, but starts before it.
  await slide(board, 'From', 100);
  await slide(board, 'To', 250);
  await plots(board, [1]);
  assert.deepEqual(await solidInTimeline(board), [1]);
  await board.shows('#trace-exports', /with the 1 burst shown/);
  await write(board, 'GFLOP/s', 'gflops');
  assert.deepEqual(exported(board.service, 'gflops'), [0, 80, 0, 0, 0, 0, 0]);

  await board.click('Zoom to the window');
  await board.shows('#threads .times', /^0.0008 s.*0.002 s$/s);
  await slide(board, 'To', 1000);
  await slide(board, 'From', 500);
  await board.shows('#threads .times', /^0.004 s.*0.008 s$/s);
  await board.page.waitForURL(/from_s=0.004/);
  const shared = await open(board.page.url());
  await shared.shows('#threads .times', /^0.004 s.*0.008 s$/s);
  await shared.page.close(); // Or it too would lose its connection below.
  await board.page.goBack();
  await board.shows('#threads .times', /^0.0008 s.*0.002 s$/s);
  await plots(board, [1]);

  await board.service.stop();
  await board.service.start(WINDOW);
  await board.shows('#bursts', /4 of 6 bursts shown.*0.000000 – 0.008000 s/s);
  board.allowLostConnection();
}, { options: TRACE });

browserTest('an export takes the roof that is shown', TRACED, async (board) => {
  const { page, service } = board;
  await board.click('Add roof');
  await board.choose('Threads', '4', 1);
  await board.shows('#bursts .legend', /4 threads/);
  await board.click('box (x86_avx2, 1 thread, f64)');
  await board.shows('#trace-exports', /under box \(x86_avx2, 4 threads, f64\)/);
  await write(board, 'Roof above', 'roofs');
  assert.deepEqual(exported(service, 'roofs'), [4, 4, 4, 4, 0, 0, 0]);
  // DRAM gives 64 GB/s, and FMA 256 GFLOP/s.
  await write(board, 'Roof proximity', 'rel_dram');
  assert.deepEqual(exported(service, 'rel_dram'), [0.125, 0.3125, 0.25, 0.3125, 0, 0, 0]);
  await board.click('box (x86_avx2, 4 threads, f64)');
  await board.shows('#trace-exports', /every roof is hidden/);
  assert.deepEqual(await page.locator('#trace-exports button:enabled').allInnerTexts(), ['GFLOP/s', 'Intensity', 'Load share']);
}, { options: TRACE });

const fixture = (name) => TRACED[`../${name}`];

browserTest('the bursts that a window leaves out are counted, and its white can be seen', {
  ...TRACED,
  '../phases.csv': fixture('phases.csv').split('\n').filter((row) => !row.startsWith('1.2.2')).join('\n'),
  '../phases.legend.csv': '0 "outside" 22,27,35\n1 "assemble" 255,255,255\n',
}, async (board, open) => {
  await board.shows('#bursts .notes', /Left out: 2 bursts that the window does not cover.*\nLeft out: 1 burst whose code/);
  await board.shows('#bursts .heading', /2 of 6 bursts shown/);
  const dark = await open(undefined, { colorScheme: 'dark' });
  for (const [viewer, id, paper] of [[board, 0, 255], [dark, 2, 22]]) {
    await eventually(async () => {
      const legend = await viewer.page.locator('#bursts .legend > *', { hasText: id ? 'outside' : 'assemble' }).locator('svg').getAttribute('fill');
      const reds = [(await viewer.colour(...PLACES[id], 0, '#bursts'))[0], (await timelineColours(viewer))[id][0], parseInt(legend.slice(1, 3), 16)];
      assert.ok(reds.every((red) => red > 0 && Math.abs(red - paper) > 40), String(reds));
    });
  }
}, { options: WINDOW });

const inSeparateSets = traceOf(['PAPI_DP_OPS', 'PAPI_LST_INS'], [[], []]);
inSeparateSets['../solver.prv'] = `${inSeparateSets['../solver.prv'].split('\n')[0]}
2:0:1:1:1:0:41999999:1:1:0\n2:0:1:1:1:1:1:500:41999999:2:2:0\n2:0:1:1:1:2:2:700\n`;

for (const [name, files, options, pattern, exports] of [
  ['no .pcf', { '../lone.prv': fixture('solver.prv') }, ['--paraver-trace', 'lone.prv'], /lone.pcf/, 0],
  ['no file', {}, ['--paraver-trace', '<b>gone.prv'], /<b>gone/, 0],
  ['no FP counters', traceOf(['PAPI_TOT_INS'], [[5]]), TRACE, /no floating-point \(FP\) counters/, 0],
  ['counters in different sets', inSeparateSets, TRACE, /different counter sets|different sets/, 1],
  ['its end cut off', { '../solver.prv': fixture('solver.prv').slice(0, -20) }, TRACE, /incomplete.*is truncated: it ends inside line 14/s, 0],
  ['a window of another', { '../phases.csv': fixture('phases.csv').replaceAll('1.2.2', '1.9.1') }, WINDOW, /4 of 6 bursts.*1.9.1/s, 0],
]) {
  browserTest(`a trace with ${name} says so, and the roofs still show`, { ...TRACED, ...files }, async (board) => {
    await board.shows('#bursts', pattern);
    await board.hasTooltip(4, 64, /Ridge of DRAM and FMA/, '#bursts');
    assert.equal(await board.page.locator('#trace-exports button:enabled').count(), exports);
    await eventually(() => assert.match(board.service.log, /warning: /));
  }, { options });
}

browserTest('without a roof the bursts still show', Object.fromEntries(Object.entries(TRACED).filter(([name]) => name.startsWith('..'))), async (board) => {
  await plots(board, [0, 1, 2, 3]);
  await board.shows('#bursts .notes', /There is no roof yet/);
  assert.deepEqual(await board.page.locator('#trace-exports button:enabled').allInnerTexts(), ['GFLOP/s', 'Intensity', 'Load share']);
}, { options: TRACE });
