// The table, links, imports and untrusted names.
import assert from 'node:assert/strict';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';

import { openWhole, writeLargeRuns } from '../api/large-runs.js';
import { APP, BOX, heatFiles, lines, point, roof, run } from '../api/records.js';
import { writeFiles } from '../api/service.js';
import { browserTest } from './dashboard.js';

browserTest('the table sorts, is linked to the plot, and exports as CSV', BOX, async (board) => {
  const { page } = board;
  await board.hasColumn('Point', ['stream', 'solve', 'blur']);
  await board.hasColumn('Time share', ['60.0%', '30.0%', '10.0%']);
  await board.hasColumn('Limit', ['at most DRAM', 'at most FMA', 'L2']);
  await board.hasColumn('Quality', ['–', 'time-inflated', '–']);
  await board.click('Calls');
  await board.hasColumn('Calls', ['200', '30', '1']);
  await page.keyboard.press('Enter');
  await board.hasColumn('Headroom', ['5.00×', '2.00×', '4.00×']);
  await board.hasTooltip(16, 16, /^solve/);
  await board.shows('[data-hovered]', /^solve/);
  await board.select('stream');
  await board.hasTooltip(0.125, 2, /2.00× stream @DRAM$/);
  const [heading, first] = String((await board.download('CSV table')).bytes).split('\r\n');
  assert.match(heading, /^machine,run,date,aggregation,label,seconds,time_share,calls,/);
  assert.equal(first, 'box,app,2026-02-01T10:00:00,region_merged,app_stream,6,0.6,30,1,1,6000000000,48000000000,0.125,1,8,at most DRAM,2,,,,,,,,,,,,,,,,,,,,,,');
});

browserTest('a run is aggregated anew, a region opens, and other runs are found by search', heatFiles(), async (board) => {
  const { page } = board;
  await board.shows('#points .point', /^sweep/m);
  await board.choose('Aggregation', 'global');
  await board.shows('#roofline .legend', /4 threads/);
  await board.hasColumn('GFLOP/s', ['7.20']);
  assert.deepEqual(await page.locator('.toolbar option').allTextContents(), (await board.service.newestPoints('box')).aggregations);
  await board.choose('Aggregation', 'thread');
  await board.hasColumn('Time', ['5.00 s', '4.00 s', '3.00 s', '2.00 s']);
  await board.shows('#roofline .legend', /1 thread/);
  await board.choose('Aggregation', 'region_merged');
  await board.click('Ranks and threads of sweep');
  await board.shows('.imbalance', /33.3% over 2 ranks, 60.0% over 4 threads/);
  await board.shows('.part.thread td:nth-child(3)', /^1.00 s\n2.00 s\n3.00 s\n4.00 s$/);
  await board.hasTooltip(3, 8, /^sweep Performance 8.00 GFLOP\/s From 1.00 s To 5.00 s/, '#side-figure');

  await page.getByRole('checkbox', { name: /^Plot app/ }).click();
  await board.shows('#roofline h1', /^heat, app$/);
  await page.getByLabel('Search runs').fill('no such run');
  await page.getByRole('checkbox', { name: /^Plot heat/ }).click();
  await board.shows('.run b', /^app$/);
});

const INTERVALS = run('spmv', [point('s0', 1, 2, 1), point('s1', 1, 6, 1), point('s2', 1, 1, 1, { total_flops: undefined })], { method: 'perf interval' }, 'region_per_thread');

browserTest('intervals make a timeline, and what is missing or damaged is said', { 'box/applications.jsonl': `${lines([INTERVALS])}{oops\n` }, async (board) => {
  await board.hasTooltip(1.5, 6, /6.00 GFLOP\/s From 1.00 s To 2.00 s/, '#side-figure');
  await board.hasColumn('GFLOP/s', ['2.00', '6.00', 'n/a']);
  await board.shows('.notes', /box has no complete roof yet.*Not plotted.*1 point of the table/s);
  await board.page.locator('.problems summary').click();
  await board.shows('.problems', /box\/applications.jsonl:2: skipped/);
  await board.page.goto(`${board.page.url().split('#')[0]}#runs=0123`);
  await board.shows('#notices', /has no run 0123/);
  board.allowStatus(404);
  await board.click('Show the newest run');
  await board.shows('#roofline h1', /spmv/);
});

browserTest('a shared link shows the same view later, and can change nothing', heatFiles(), async (board, open) => {
  const { page, service } = board;
  await board.choose('Aggregation', 'rank');
  await board.select('rank0');
  await board.click('Share');
  const link = await page.locator('.message li').innerText();
  assert.ok(!link.includes(service.token) && !page.url().includes(service.token));
  writeFiles(service.results, { 'new/applications.jsonl': lines([run('newer', [], { date: '2026-09-01T00:00:00' })]) });
  await board.shows('#roofline h1', /newer/);
  await page.reload();
  await page.getByRole('button', { name: 'Import' }).waitFor();

  const guest = await open(link);
  await guest.hasColumn('Point', ['rank1', 'rank0']);
  await guest.shows('#points .selected', /^rank0/);
  await guest.click('Don’t show this again');
  await guest.page.reload();
  await guest.shows('#roofline h1', /heat/);
  await guest.shows('#top', /read-only/);
  assert.deepEqual([await guest.page.locator('.welcome').count(), await service.get('settings')], [0, {}]);
  await guest.click('Profile');
  assert.ok(await guest.page.getByRole('button', { name: 'Start profile' }).isDisabled());
});

const MARKUP = '<img src=x onerror=alert(1)>&amp;';
const NAMES = {
  [`${MARKUP}/benchmarks.jsonl`]: lines(roof()),
  [`${MARKUP}/applications.jsonl`]: lines([run('=cmd()<b>', [point(MARKUP, 1, 2), point('@SUM(1,2)\u0001', 2, 4)], { warnings: [MARKUP] })]),
};

browserTest('markup in names stays text, and a formula stays text in CSV', NAMES, async (board) => {
  const { page } = board;
  await board.hasTooltip(1, 2, /^<img src=x onerror=alert\(1\)>&amp; =cmd\(\)<b>/);
  for (const place of ['.legend', '#points', '.roof-card summary', '.notes']) {
    assert.ok((await page.locator(place).first().textContent()).includes(MARKUP), place);
  }
  assert.equal(await page.locator('#pages img').count(), 0);
  assert.ok((await board.drawnTexts()).includes(`${MARKUP} (x86_avx2, 1 thread, f64)`));
  assert.match(String((await board.download('CSV table')).bytes), /,'=cmd\(\)<b>,.*,"'@SUM\(1,2\)/);
});

browserTest('an empty dashboard says what to do, and takes folders by picker and by drop', {}, async (board) => {
  const { page, service } = board;
  await board.shows('.first-steps', /carm benchmark.*carm profile -- /s);
  const upload = join(service.home, 'upload');
  writeFiles(upload, { ...BOX, 'second/applications.jsonl': `${lines([APP])}oops\n`, 'notes/readme.txt': 'x' });
  const [chooser] = await Promise.all([page.waitForEvent('filechooser'), board.click('Import')]);
  await chooser.setFiles(join(upload, 'box'));
  await board.shows('.message', /^Imported 30 new records of 1 machine\.$/);
  await board.hasColumn('Point', ['stream', 'solve', 'blur']);

  const input = await page.context().newCDPSession(page);
  const drop = async (folder) => {
    const data = { items: [], files: [folder], dragOperationsMask: 1 };
    for (const type of ['dragEnter', 'dragOver', 'drop']) await input.send('Input.dispatchDragEvent', { type, x: 600, y: 400, data });
  };
  await drop(upload);
  await board.shows('.message', /^Imported 1 new record of 2 machines; 30 records already here.\s+second\/applications.jsonl:2: skipped/);
  await drop(join(upload, 'notes'));
  await board.shows('.message', /^Nothing to import/);
  assert.deepEqual(readdirSync(service.results), ['box', 'second']);
  assert.equal(readFileSync(join(service.results, 'second/applications.jsonl'), 'utf8'), lines([APP]));
});

const FUNCTIONS = run('app', [
  point('app_(other)', 1, 0.25, 4, { num_regions: 0, num_threads: 4 }),
  point('app_solve', 2, 8, 1, { num_regions: 0, samples: 990, code: { function: 'solve', source: '/src/solve.c:12' }, mix: { f64: 1, f32: 0, fma: 0.5 } }),
], {}, 'function');

browserTest('a function has its source and mix but no calls, and the roof follows the FLOPs', { ...BOX, 'box/applications.jsonl': lines([FUNCTIONS]) }, async (board) => {
  await board.hasColumn('Samples', ['n/a', '990']);
  await board.shows('#points .details', /^solve.c:12\s+100% f64\s+50% FMA\s*$/);
  await board.shows('#roofline .legend', /1 thread, f64/);
  await board.hasTooltip(2, 8, /Samples 990 Source solve.c:12 Mix 100% f64 50% FMA/);
});

// carmd keeps at most 64 runs. Each of these takes over 1 MB.
browserTest('opening one run after another does not make carmd grow', BOX, async (board) => {
  const { service } = board;
  const ids = writeLargeRuns(service, 110);
  const openAll = async (some) => {
    for (const id of some) await openWhole(service, id);
    await board.page.goto(`${board.page.url().split('#')[0]}#runs=${some[0]}`);
    await board.shows('#roofline h1', new RegExp(some[0]));
    return service.memoryBytes('VmRSS');
  };
  const full = await openAll(ids.slice(0, 70));
  assert.ok((await openAll(ids.slice(70))) < full + 20e6);
  board.allowStatus(404);
});
