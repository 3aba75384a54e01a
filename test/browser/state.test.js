// The view and its address: what a reload, Back and a link restore, and what ends with its run.
import assert from 'node:assert/strict';
import { appendFileSync, existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';

import { APP, HEAT_ID, heatFiles, lines, point, roof, run } from '../api/records.js';
import { eventually } from '../api/service.js';
import { browserTest } from './dashboard.js';

const FAR = run('far', [point('far_low', 1 / 512, 1 / 64), point('far_high', 64, 8)], { date: '2025-01-01T00:00:00' });
const FILES = { ...heatFiles(), 'other/benchmarks.jsonl': lines(roof(0.5)), 'other/applications.jsonl': lines([FAR]) };

/** All that makes the picture. */
async function pictureOf(board) {
  const texts = await board.page.locator('#roofline h1, #roofline .legend, #points, #side-figure .legend').allInnerTexts();
  return { texts, range: (await board.range()).map((bound) => bound.toPrecision(4)) };
}

const shows = (board, picture) => eventually(async () => assert.deepEqual(await pictureOf(board), picture));

async function zoomIn(board) {
  await board.page.locator('#roofline canvas').first().press('+');
  await board.shows('#roofline .toolbar button[title="Reset zoom"]', /^$/);
  await board.page.waitForURL(/zoom=/);
}

browserTest('another run or machine opens in its own default view', FILES, async (board) => {
  const { page } = board;
  const openRun = (name) => page.locator('.run .show', { hasText: name }).click();
  await board.shows('#side-figure .legend', /sweep/);
  const fresh = await pictureOf(board);

  await board.choose('Aggregation', 'region_per_thread');
  await board.click('Compare');
  await board.shows('#points', /Whole run/);
  await zoomIn(board);
  await openRun('heat');
  await shows(board, fresh);
  await page.getByRole('checkbox', { name: /^Plot app/ }).click();
  await board.shows('#points', /Headroom.*stream/s);
  await openRun('heat');

  await board.choose('Aggregation', 'thread');
  await board.select('rank0_thread0');
  await zoomIn(board);
  await board.choose('Machine', 'other');
  await board.hasColumn('Point', ['low', 'high']);
  await board.hasTooltip(1 / 512, 1 / 64, /^low/);
  assert.equal(new URL(page.url()).hash, '#machine=other');
  assert.equal(await page.locator('.notes li').count(), 0);
});

browserTest('a newer run starts afresh, and Back brings the last one as it was', FILES, async (board) => {
  await board.choose('Aggregation', 'rank');
  await board.select('rank1');
  await zoomIn(board);
  await board.shows('#points .selected', /^rank1/);
  await board.shows('#side-figure .legend', /sweep/);
  const before = await pictureOf(board);
  appendFileSync(join(board.service.results, 'box/applications.jsonl'), lines([{ ...FAR, metadata: { ...FAR.metadata, date: '2027-01-01T00:00:00' } }]));
  await board.hasTooltip(1 / 512, 1 / 64, /^low/);
  assert.equal(new URL(board.page.url()).hash, '');
  await board.page.goBack();
  await shows(board, before);
});

browserTest('a reload, a shared link, Back and Forward restore the same picture', FILES, async (board, open) => {
  const { page } = board;
  await board.shows('#side-figure .legend', /sweep/);
  const plain = await pictureOf(board);
  await board.click('Settings');
  await page.getByLabel('Normalize performance by threads').check();
  await board.click('Close settings');
  await board.click('Ranks and threads of sweep');
  await board.choose('Ranks', 'each');
  await board.select('halo');
  await zoomIn(board);
  await board.shows('#side-figure .legend', /rank 1 on node/);
  await board.shows('#points', /Imbalance/);
  const picture = await pictureOf(board);

  await board.click('Share');
  const link = await page.locator('.message li').innerText();
  // The link holds the normalization itself, whatever is stored by then.
  await board.service.call('PATCH', 'settings', {}, { normalize_by_threads: false });
  const guest = await open(link);
  await shows(guest, picture);
  assert.ok((await guest.drawnTexts()).includes('Performance (GFLOP/s per thread)'));
  await page.reload();
  await shows(board, picture);

  for (const name of ['Profile', 'Benchmark']) await board.click(name);
  await page.goBack();
  await board.shows('#pages h1', /^Profile$/);
  await page.goBack();
  await board.shows('#pages h1', /^heat$/);
  await shows(board, picture);
  await page.evaluate(() => history.go(-5));
  await shows(board, plain);
  await page.evaluate(() => history.go(5));
  await shows(board, picture);
});

browserTest('the owner finds a run and removes it after a confirmation, and a guest cannot', FILES, async (board, open) => {
  const { page, service } = board;
  const records = () => readFileSync(join(service.results, 'box/applications.jsonl'), 'utf8');
  const guest = await open(page.url());
  await guest.shows('.run b', /^heat\napp$/);
  assert.equal(await guest.page.getByRole('button', { name: /^Remove/ }).count(), 0);
  const path = `/api/v1/run?machine=box&run=${HEAT_ID}`;
  assert.equal((await service.send('DELETE', path, { token: service.readToken })).status, 403);

  await page.locator('.run .show', { hasText: 'heat' }).click();
  await page.getByLabel('Search runs').fill('2026-03');
  await board.shows('.run b', /^heat$/);
  for (const keys of [['Escape'], ['Enter'], ['Tab', 'Enter']]) {
    assert.match(records(), /heat/);
    await page.getByRole('button', { name: /^Remove heat/ }).press('Enter');
    await board.shows('dialog', /Remove heat\?.*cannot be undone/s);
    for (const key of keys) await page.keyboard.press(key);
    await page.locator('dialog').waitFor({ state: 'detached' });
  }
  await board.shows('#notices', /^Removed heat of 2026-03-01 10:00:00.$/);
  for (const viewer of [board, guest]) await viewer.hasColumn('Point', ['stream', 'solve', 'blur']);
  assert.equal(records(), lines([APP]));
  assert.ok(!existsSync(join(service.results, `box/runs/${HEAT_ID}.jsonl`)));
  assert.equal((await service.send('DELETE', path)).status, 404);
});

browserTest('a wrong token gets a page that says where the right link is', FILES, async (board) => {
  await board.page.goto('about:blank');
  await board.page.context().clearCookies();
  const response = await board.page.goto(`${board.service.url.origin}/?token=old`);
  assert.equal(response.status(), 401);
  await board.shows('body', /^This link does not open the dashboard.*URL that carm gui printed.*Share/s);
  board.allowStatus(401);
  board.complaints = board.complaints.filter((text) => !text.includes('favicon'));
});
