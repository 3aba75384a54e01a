// An HTML report, opened from a file by a browser that is offline.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import test, { after } from 'node:test';
import { pathToFileURL } from 'node:url';

import { codeFiles, hybridFiles, MARKUP_LINE, writeSource } from '../api/code-runs.js';
import { BOX, heatFiles, lines, point, roof, run } from '../api/records.js';
import { CARM, eventually, writeFiles } from '../api/service.js';
import { chromiumPath, launchChromium } from './chromium.js';

let browser;
after(() => browser?.close());

/** The body gets the page, and a way to wait for the texts of a selector. */
function reportTest(name, files, options, body) {
  test(name, { skip: !chromiumPath && 'there is no chromium on PATH' }, async (t) => {
    const folder = mkdtempSync(join(tmpdir(), 'carm-report-'));
    t.after(() => rmSync(folder, { recursive: true }));
    writeFiles(folder, files);
    const path = join(folder, 'report.html');
    execFileSync(CARM, ['report', '--results-dir', folder, '-o', path, ...options], { stdio: 'pipe' });

    browser ??= await launchChromium();
    const page = await browser.newPage({ viewport: { width: 1440, height: 900 }, offline: true });
    const url = pathToFileURL(path).href;
    const complaints = [];
    page.on('console', (message) => ['error', 'warning'].includes(message.type()) && complaints.push(message.text()));
    page.on('pageerror', (error) => complaints.push(error.stack));
    page.on('request', (request) => request.url() === url || /^(blob|data):/.test(request.url()) || complaints.push(request.url()));
    await page.goto(url);
    await body(page, (selector, expected) =>
      eventually(async () => assert.deepEqual(await page.locator(selector).allTextContents(), expected)));
    assert.deepEqual(complaints, []);
    await page.close();
  });
}

// stream takes 6 s with a headroom of 2, solve 3 s with 4, and blur 1 s with 5.
reportTest('it ranks, selects and exports, with no server', BOX, ['--top', '2'], async (page, has) => {
  await has('#findings .advice > button b', ['stream', 'solve']);
  await has('#findings .saving', ['could save 3.00 s', 'could save 2.25 s']);
  await page.locator('#findings button', { hasText: 'solve' }).click();
  await has('#points .selected .label', ['solve']);
  await page.locator('#points .label', { hasText: 'blur' }).click();
  await has('#findings .selected .saving', ['could save 800 ms']);
  assert.equal(await page.getByRole('button', { name: 'Share', exact: true }).count(), 0);

  await page.locator('#roofline .menu summary').click();
  const [download] = await Promise.all([page.waitForEvent('download'), page.getByText('SVG figure').first().click()]);
  assert.match(readFileSync(await download.path(), 'utf8'), /DRAM[^]*>stream</);
});

reportTest('raw rows give it other aggregations, and a region’s threads', heatFiles(), ['--aggregation', 'region_merged'], async (page, has) => {
  await has('#findings .steps li', ['sweepuneven speed; could save 1.50 s']);
  await has('#findings .gain', ['Predicted gain: about 1.6×, or 1.50 s of the run.']);
  await page.getByRole('button', { name: 'Ranks and threads of sweep' }).click();
  await has('#points .part.thread td:first-child', ['thread 0', 'thread 1', 'thread 0', 'thread 1']);
  await page.getByRole('combobox', { name: 'Aggregation' }).selectOption('rank');
  await eventually(async () =>
    assert.deepEqual((await page.locator('#findings .advice > button b').allTextContents()).sort(), ['rank0', 'rank1']));
});

reportTest('its cards name their roof, come into view with their point, and are printed', {
  'box/benchmarks.jsonl': lines(roof()),
  'box/applications.jsonl': lines([run('app', Array.from({ length: 12 }, (_, i) => point(`app_r${i}`, 16, 16, 20 - i)))]),
}, [], async (page, has) => {
  await has('#findings .limit', Array(10).fill('Limit: at most FMA, with 4.00× headroom, by the roof of x86_avx2, 1 thread, f64'));
  for (const [width, name] of [[1024, 'r11'], [1920, 'r1']]) {
    await page.setViewportSize({ width, height: 700 });
    await page.locator('#points').getByRole('button', { name, exact: true }).click();
    await has('#findings .selected b', [name]);
    const { y, height } = await page.locator('#findings .selected').boundingBox();
    assert.ok(y >= 0 && y + height <= 701, `${y} at ${width}`);
  }
  const printed = execFileSync('pdftotext', ['-', '-'], { input: await page.pdf(), encoding: 'utf8' });
  assert.equal(printed.match(/It reaches 25% of the arithmetic peak/g).length, 10);
});

reportTest('of very many points it has those that save most, and says so', {
  'box/benchmarks.jsonl': lines(roof()),
  'box/applications.jsonl': lines([run('app', Array.from({ length: 5003 }, (_, i) => point(`app_r${i}`, 1, 1, i + 1)))]),
}, ['--top', '1'], async (page, has) => {
  await has('#findings .advice > button b', ['r5002']);
  await has('.notes li', ['This file leaves out the 3 points that would save least; carm gui shows all.']);
});

reportTest('a point’s callers and source stand beside its plot', codeFiles(writeSource()), [], async (page, has) => {
  await page.locator('#findings .advice', { hasText: 'solve' }).getByRole('button', { name: 'Source' }).click();
  await has('#code .hottest .text', [`    ${MARKUP_LINE}`]);
  await page.locator('#code').getByRole('button', { name: 'Callers' }).click();
  await has('#code .call > :first-child', ['solve', 'step', 'main']);
  await page.getByRole('combobox', { name: 'Roofline of' }).selectOption('instructions');
  await has('#findings .selected .limit', ['Limit: at most instructions, with 1.60× headroom, by the roof of x86_avx2, 1 thread, f64']);
});

reportTest('it has a job’s time in MPI and OpenMP', hybridFiles(), [], async (_, has) => {
  await has('#findings .parallel-time h3', ['Time in MPI', 'Time in OpenMP']);
});

const MARKUP = '</script><!--<script>$&<img src=x onerror=alert(1)>';

reportTest('names stay text', {
  'box/benchmarks.jsonl': lines(roof()),
  'box/applications.jsonl': lines([run(MARKUP, [point(`${MARKUP}_${MARKUP}`, 1, 1)], { command: MARKUP })]),
}, [], async (page, has) => {
  await has('#findings .advice > button b', [MARKUP]);
  assert.equal(await page.title(), `${MARKUP} · carm report`);
  assert.equal(await page.locator('img[src=x]').count(), 0);
});
