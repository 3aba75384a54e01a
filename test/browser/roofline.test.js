// The plot: what it draws, and how it answers the mouse, the keys and the settings.
import assert from 'node:assert/strict';

import { BOUNDED, BOX, cloud, lines, point, roof, run } from '../api/records.js';
import { eventually, near } from '../api/service.js';
import { browserTest } from './dashboard.js';

const BLUE = '#0072b2';
const missingFrom = (texts, wanted) => wanted.filter((text) => !texts.includes(text));

browserTest('the first view has the newest run under its roof, labelled, with tooltips', BOX, async (board) => {
  await board.shows('#roofline .legend', /box \(x86_avx2, 1 thread, f64\)\napp — 2026-02-01 10:00:00/);
  assert.deepEqual(missingFrom(await board.drawnTexts(), [
    'L1  256 GB/s', 'L2  128 GB/s', 'L3  64.0 GB/s', 'DRAM  16.0 GB/s', 'FMA  64.0 GFLOP/s', 'add  32.0 GFLOP/s',
    'stream', 'solve', 'blur', 'Arithmetic intensity (FLOP/byte)', '1/8',
  ]), []);
  const [[x1], [x2], [x3]] = await Promise.all([0.25, 1, 4].map((x) => board.pixel(x, 1)));
  near(x2 - x1, x3 - x2, 0.01);
  await board.hasTooltip(16, 16, /^solve .*16.0 FLOP\/B.*16.0 GFLOP\/s.*1.00 GB\/s.*3.00 s.*48.0 GFLOP, 3.00 GB.*Calls 200.*time-inflated: measuring/);
  await board.hasTooltip(0.25, 8, /From L1 20.0% From L2 80.0%.*Cache-line use 50.0% Limit L2 Headroom 5.00×/);
  await board.hasTooltip(4, 64, /^Ridge of DRAM and FMA .*4.00 FLOP\/B.*16.0 GB\/s/);

  // Areas are 50 + 250 x the share of the longest time.
  const radii = (await board.drawn()).filter(({ opacity }) => opacity === '0.9').map(({ d }) => parseFloat(d.split('a')[1]));
  [6, 3, 1].forEach((seconds, i) => near(Math.PI * radii[i] ** 2, 50 + (250 * seconds) / 6, 0.01));
  const [[red, green, blue], [, , blueBeside]] = [await board.colour(0.125, 1, 5), await board.colour(0.125, 1, -15)];
  assert.ok(red > 200 && green < 130 && blue < 50 && blueBeside > 150, 'the canvas has a vermilion point there');
});

browserTest('a click pins the guide and stresses the roofs by cache residency', BOX, async (board) => {
  const { page } = board;
  const widths = async () => (await board.drawn()).filter(({ stroke, d }) => stroke === BLUE && !d.includes('a')).slice(-6).map((line) => Number(line['stroke-width']));
  const plain = await widths();
  await page.mouse.click(...(await board.pixel(0.25, 8)));
  await board.shows('#points .selected', /^blur/);
  await board.hasTooltip(0.25, 16, /^16.0 GFLOP\/s .* 2.00× blur @L3$/);
  // 1.5 x (0.5 + 2.5 f), for the two peaks and then L1, L2, L3 and DRAM.
  assert.deepEqual(await widths(), [3.75, 3.75, 1.5, 3.75, 0.75, 0.75]);
  await page.mouse.click(...(await board.pixel(16, 16)));
  await board.hasTooltip(16, 32, /2.00× solve @add$/);
  assert.deepEqual(await widths(), plain);
  await page.mouse.click(...(await board.pixel(4, 2)));
  await page.locator('#points .selected').waitFor({ state: 'detached' });
});

browserTest('drag, wheel and keys zoom and pan, and the keys reach the points', BOX, async (board) => {
  const { page } = board;
  const full = await board.range();
  const drag = async (from, to) => {
    await page.mouse.move(...from);
    await page.mouse.down();
    await page.mouse.move(...to, { steps: 4 });
    await page.mouse.up();
  };
  const rangeBecomes = (check) => eventually(async () => assert.ok(check(await board.range()), String(await board.range())));
  await drag(await board.pixel(0.5, 32), await board.pixel(8, 2));
  await page.waitForURL(/zoom=/);
  await page.reload();
  await board.shows('#roofline h1', /app/);
  (await board.range()).forEach((bound, i) => near(bound, [0.5, 8, 2, 32][i], 0.05));

  await page.keyboard.down('Shift');
  await drag(await board.pixel(4, 8), await board.pixel(1, 8));
  await page.keyboard.up('Shift');
  await rangeBecomes(([left, right]) => left > 1 && Math.abs(right / left - 16) < 1);
  await page.mouse.wheel(0, -100);
  await rangeBecomes(([left, right]) => right / left < 14);
  await board.click('Reset zoom');
  await rangeBecomes((range) => String(range) === String(full));

  await page.locator('#roofline canvas').first().focus();
  for (const key of ['n', 'n', 'Enter']) await page.keyboard.press(key);
  await board.shows('.tooltip', /^solve/);
  await board.shows('#points .selected', /^solve/);
  await page.keyboard.press('+');
  await rangeBecomes(([left]) => left > full[0]);
  await page.keyboard.press('0');
  await rangeBecomes(([left]) => left === full[0]);
  await page.keyboard.press('ArrowUp');
  await rangeBecomes(([, , bottom]) => bottom > full[2]);
});

const TWO_MACHINES = {
  ...BOX,
  'other_0123abcd/benchmarks.jsonl': lines(roof(0.5, { isa: 'arm_neon' })),
  'other_0123abcd/applications.jsonl': lines([run('older', [point('older', 2, 4)], { date: '2025-01-01T00:00:00' })]),
};

browserTest('cards choose, overlay, hide and remove roofs and machines', TWO_MACHINES, async (board) => {
  const { page } = board;
  await board.choose('Threads', '4');
  await board.shows('#roofline .legend', /4 threads.*thread count differs/s);
  await board.hasTooltip(16, 16, /It ran on 1 thread at a time, and the roof on 4/);
  assert.deepEqual(await page.getByLabel('ISA', { exact: true }).first().locator('option').allTextContents(), ['x86_avx2 (auto)', 'x86_avx2']);
  await board.choose('Threads', '');
  await page.getByRole('checkbox', { name: 'add', exact: true }).click();
  await page.locator('.roof-card .advanced summary').click();
  await board.choose('Load:store ratio', '1:0');
  assert.deepEqual((await board.drawnTexts()).filter((text) => / G\S+\/s$/.test(text)), ['FMA  64.0 GFLOP/s', 'DRAM 1:0  20.0 GB/s']);

  await board.click('Add roof');
  await board.choose('Machine', 'other_0123abcd', 1);
  await page.getByRole('checkbox', { name: /^Plot older/ }).click();
  await board.hasTooltip(2, 4, /^older .*Headroom 4.00×/);
  await board.hasTooltip(4, 32, /^Ridge of DRAM and FMA other \(arm_neon/);
  await page.locator('.legend button').first().click();
  await board.hasColumn('GFLOP/s', ['4.00']);
  await page.getByRole('button', { name: 'Remove roof' }).first().click();
  await board.shows('#roofline .legend', /^other \(arm_neon, 1 thread, f64\)\nolder[^\n]*$/);
});

browserTest('every setting changes the plot, and is kept for the next visit', BOX, async (board, open) => {
  const { page } = board;
  const alphas = await Promise.all([22, 11, 5, 1.4].map(async (y) => (await board.colour(0.11, y))[3]));
  assert.ok(alphas.every((alpha, i) => alpha > (alphas[i + 1] ?? 0)), String(alphas));
  await board.click('Don’t show this again');
  await board.choose('Threads', '4');
  await board.click('Settings');
  await board.choose('Roof fill', 'none');
  await eventually(async () => assert.equal((await board.colour(0.11, 5))[3], 0));
  await board.choose('Roof fill', 'bound');
  for (const name of ['Normalize performance by threads', '2^N axis tick labels']) await page.getByLabel(name).click();
  const normalized = await board.drawnTexts();
  assert.deepEqual(missingFrom(normalized, ['Memory-bound', 'Mixed', 'Compute-bound', '2⁻³', 'FMA  64.0 GFLOP/s', 'Performance (GFLOP/s per thread)']), []);
  for (const name of ['Show mixed benchmarks', 'Show roof labels', 'Show point labels']) await page.getByLabel(name).click();
  const sliders = { 'Point base size': 200, 'Point size multiplier': 0, 'Line width': 4, 'Axis labels': 20, 'Axis ticks': 9, Tooltips: 17, Legend: 15, 'Legend name length': 8 };
  for (const [name, value] of Object.entries(sliders)) await page.getByRole('slider', { name, exact: true }).fill(String(value));
  await eventually(async () => assert.equal(Object.keys(await board.service.get('settings')).length, 15));

  const next = await open();
  await next.shows('#roofline .legend', /^box \(x8…/);
  await next.hasTooltip(8, 48, /^Mixed benchmark: FMA, L2 .* high$/);
  const sizeOf = (selector) => next.page.locator(`#roofline ${selector}`).evaluate((node) => getComputedStyle(node).fontSize);
  assert.deepEqual([await sizeOf('.tooltip'), await sizeOf('.legend'), await next.page.locator('.welcome').count()], ['17px', '15px', 0]);
  const drawn = await next.drawn();
  const fontOf = (wanted) => drawn.find(({ tag, text }) => tag === 'text' && text.startsWith(wanted))?.['font-size'];
  assert.deepEqual(['Arithmetic', '2⁰', 'FMA', 'stream'].map(fontOf), ['20', '9', undefined, undefined]);
  assert.ok(drawn.some((line) => line['stroke-width'] === '4'));
  assert.deepEqual(drawn.filter(({ opacity }) => opacity === '0.9').map(({ d }) => parseFloat(d.split('a')[1])), [7.98, 7.98, 7.98]);
});

browserTest('the theme follows the system or the button, and nothing sticks out of a narrow window', BOX, async (board, open) => {
  const background = ({ page }) => page.evaluate(() => getComputedStyle(document.body).backgroundColor);
  const light = await background(board);
  await board.click('Dark theme');
  await board.page.reload();
  await board.shows('#roofline h1', /app/);
  assert.equal((await board.drawn()).find(({ tag }) => tag === 'path').fill, '#161b23');
  const phone = await open(undefined, { colorScheme: 'dark', viewport: { width: 360, height: 740 } });
  assert.notEqual(await background(phone), light);
  assert.equal(await background(phone), await background(board));
  for (const name of ['Benchmark', 'Profile', 'CARM View']) {
    await phone.click(name);
    await phone.shows('[aria-current]', new RegExp(name));
    assert.deepEqual(await phone.page.evaluate(() => ['html', '#top', '#pages'].map((s) => document.querySelector(s).scrollWidth)), [360, 360, 360]);
  }
  await phone.hasTooltip(16, 16, /^solve/);
  const { x, width } = await phone.page.locator('.tooltip:visible').boundingBox();
  assert.ok(x >= 0 && x + width <= 360);
});

browserTest('memory sweeps are drawn, and figures export as PNG', BOX, async (board) => {
  await board.hasTooltip(262144, 120, /^120 GB\/s .*256 KiB Fits in L2/, '#side-figure');
  assert.match(String((await board.download('SVG figure', '#side-figure')).bytes), />Data per thread</);
  const { name, bytes } = await board.download('PNG image');
  assert.deepEqual([name, bytes.toString('latin1', 1, 4), bytes.readUInt32BE(16)], ['roofline.png', 'PNG', 2400]);
  const bluePixels = await board.page.evaluate(async (base64) => {
    const image = await createImageBitmap(new Blob([Uint8Array.from(atob(base64), (c) => c.charCodeAt(0))]));
    const context = new OffscreenCanvas(image.width, image.height).getContext('2d');
    context.drawImage(image, 0, 0);
    return new Uint32Array(context.getImageData(0, 0, image.width, image.height).data.buffer).filter((abgr) => abgr === 0xffb27200).length;
  }, bytes.toString('base64'));
  assert.ok(bluePixels > 5000, `${bluePixels} pixels have the roof's colour`);
});

browserTest('a binned run keeps its outlier, gains detail on zoom, and exports whole', { ...BOX, 'box/applications.jsonl': lines([cloud(6000)]) }, async (board) => {
  await board.shows('.notes', /marks stand for its 6,000 points/);
  await board.hasTooltip(8, 0.25, /^outlier/);
  await board.page.goto(`${board.page.url().split('#')[0]}#zoom=4,64,0.125,64`);
  await board.hasColumn('Point', ['outlier', 'far']);
  assert.equal(String((await board.download('CSV table')).bytes).trim().split('\n').length, 1 + 6000);
});

const RANGES = { 'box/benchmarks.jsonl': lines(roof()), 'box/applications.jsonl': lines([BOUNDED]) };

browserTest('a point that is only bounded is a box, and its numbers are ranges', RANGES, async (board) => {
  await board.shows('#points', /triad.*0.125–1.00.*1.00.*1.00–8.00.*bytes-range/s);
  await board.shows('#roofline .legend', /lies somewhere in its box/);
  await board.hasTooltip(8, Math.sqrt(128), /^wide .*4.00–16.0 FLOP\/B.*8.00–16.0 GFLOP\/s.*8.00 GFLOP–16.0 GFLOP, 1.00 GB–2.00 GB/);
  const drawn = await board.drawn();
  assert.deepEqual(['0.25', '0.9'].map((wanted) => drawn.filter(({ opacity }) => opacity === wanted).length), [2, 0]);
});
