// What the page advises: the first steps, a selected point's findings, and what it warns of.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';

import { APP, BOX, heatFiles, lines, point, roof, run } from '../api/records.js';
import { CARM, eventually, lacksEngine, near } from '../api/service.js';
import { browserTest } from './dashboard.js';

const boxOf = (board, selector) => board.page.locator(selector).first().boundingBox();

// The threads of sweep take 1, 2, 3 and 4 s, so at the mean time it would be 1.6 times as fast.
browserTest('an annotated run opens on its regions, with the first step of carm report beside the plot', heatFiles(), async (board) => {
  const { page, service } = board;
  const report = JSON.parse(execFileSync(CARM, ['report', '--results-dir', service.results, '--format', 'json'], { stdio: 'pipe' }));
  const [{ title, evidence, remedy }] = report.points[0].findings;
  await board.hasColumn('Point', ['sweep', 'halo']);
  assert.deepEqual(await page.locator('#findings .finding > *').allTextContents(),
    [title, evidence, remedy, 'Predicted gain: about 1.6×, or 1.50 s of the run.']);
  for (const width of [1024, 1920]) {
    await page.setViewportSize({ width, height: 768 });
    const [plot, panel, step] = await Promise.all(['#roofline', '#findings', '#findings .remedy'].map((selector) => boxOf(board, selector)));
    assert.ok(panel.x >= plot.x + plot.width && panel.x + panel.width <= width && plot.width > 450);
    assert.ok(step.y + step.height <= panel.y + panel.height);
  }

  await page.locator('#findings .advice > button').press('Enter');
  await board.shows('#points .selected', /^sweep/);
  assert.deepEqual(await page.locator('#findings .cause').allTextContents(), report.points[0].findings.map((finding) => finding.title));
  await board.hasTooltip(0.5, 8 * 1.6, /^Predicted, not measured: about 12.8 GFLOP\/s/);
  await board.shows('#roofline .legend', /predicted place after a remedy/);
  await page.locator('#findings').focus();
  for (const key of ['Tab', 'Enter']) await page.keyboard.press(key);
  await board.shows('#findings h2', /^What to fix first$/);
});

browserTest('a selected point has a bar for each resource, against its measured time', BOX, async (board) => {
  const { page, service } = board;
  const profile = service.profilePaced();
  // A loop is explained once it has been sampled enough, however fast this machine is.
  await eventually(async () => {
    profile.stdin.write('sum 8\n');
    const [{ id }] = (await service.get('status')).live;
    assert.ok((await service.get('points', { machine: 'box', run: id })).points[0].resource_seconds);
  });
  profile.stdin.end();
  await board.shows('#roofline h1', /^paced$/);
  await page.locator('#points .label').click();
  await board.shows('#findings .resources', /^Measured time.*Estimated, for each resource alone:.*Arithmetic/s);
  const { points: [{ seconds, resource_seconds }] } = await service.newestPoints('box');
  const width = (title) => page.locator('#findings .resources dl > div', { hasText: title }).locator('.bar > span').evaluate((bar) => parseFloat(bar.style.width));
  const longest = Math.max(seconds, ...Object.values(resource_seconds));
  assert.ok(Math.abs((await width('Measured time')) - (100 * seconds) / longest) < 0.1);
  assert.ok(Math.abs((await width('Arithmetic')) - (100 * resource_seconds.arithmetic) / longest) < 0.1);
}, { skip: lacksEngine });

browserTest('without predictions it ranks by the roofs, and a doubtful roof and an incomplete run are said above the plot', {
  'box/benchmarks.jsonl': lines(roof(1, { doubtful: true, doubtful_reason: 'the machine was busy' })),
  'box/applications.jsonl': lines([{ ...APP, metadata: { ...APP.metadata, complete: false } }]),
}, async (board) => {
  await board.shows('#findings .steps', /^stream\s.*could save 3.00 s\s+solve\s.*could save 2.25 s\s+blur\s.*could save 800 ms$/s);
  assert.equal(await board.page.locator('#findings .gain').count(), 0);
  await board.shows('.notes', /^This run is incomplete.*\n.*the machine was busy/);
  assert.ok((await boxOf(board, '.notes')).y < (await boxOf(board, '#roofline canvas')).y);
});

// The first is on 2 threads, and judged by the roof of 1 or 4, scaled to 32 GB/s. Half of the second's time is waiting.
const OFF_THE_LINES = run('app', [
  point('app_pair', 0.125, 1, 4, { num_threads: 2 }),
  point('app_late', 1, 2, 2, { time_parts_s: { own: 1, waiting: 1 } }),
  point('app_stray', 1e-6, 1e-6, 0.001),
]);

browserTest('the headroom in the table is the ratio at the guide’s circle', { ...BOX, 'box/applications.jsonl': lines([OFF_THE_LINES]) }, async (board) => {
  // 4 GB at 16 GB/s take 0.25 s, and the waiting stays.
  await board.shows('#points .headroom', /\n4.00×\n1.60×\n/);
  await board.select('pair');
  await board.hasTooltip(0.125, 4, /scaled.* 4.00× pair @DRAM$/);
  await board.select('late');
  await board.hasTooltip(1, 2 * 1.6, /The line is at \d.* 1.60× late @DRAM$/);
  assert.equal((await board.drawnTexts()).filter((text) => text.endsWith('×')).length, 4);

  // A point of no weight does not squeeze the others, until it is asked for.
  await board.shows('.notes', /Far outside the plot: 1 point/);
  near((await board.range())[0], 1 / 64);
  await board.select('stray');
  await board.hasTooltip(1e-6, 1e-6, /^stray/);
});
