// What changes while the page is open: live runs, jobs, and a restart of carmd.
import assert from 'node:assert/strict';

import { BOX, lines, point, run } from '../api/records.js';
import { eventually, lacksEngine, PACED, writeFiles } from '../api/service.js';
import { browserTest } from './dashboard.js';

browserTest('a running profile appears by itself, moves, and stays once it ends', BOX, async (board, open) => {
  const { service, page } = board;
  const busy = await open();
  await busy.page.locator('.run .show').click();
  const profile = service.profilePaced();
  await board.shows('#roofline h1', /^paced\slive$/);
  // Until its first region it is measured as a whole, and has done no FLOPs.
  await board.shows('.notes', /Waiting for its first region|Not plotted|no measured instruction rate/);
  // Each load of 8 bytes is added once, and then three times.
  profile.stdin.write('sum 1\n');
  await board.hasColumn('FLOP/B', ['0.125']);
  await page.locator('#roofline canvas').first().press('+');
  await page.waitForURL(/zoom=/);
  const zoomed = await board.range();
  profile.stdin.write('sum 3\nother 8\n');
  await board.click('Point');
  await board.hasColumn('FLOP/B', ['1.00', '0.250']);
  assert.deepEqual(await board.range(), zoomed);
  await board.click('Reset zoom');
  await board.hasTooltip(0.25, (await service.get('points', { run: (await service.get('status')).live[0].id })).points[1].gflops, /^sum .*Calls 2/);
  await board.shows('#side-figure .legend', /sum\nother|other\nsum/);

  await busy.shows('#roofline', /^app.*paced is running/s);
  await busy.click('Watch it');
  await busy.shows('#roofline h1', /^paced\slive$/);
  profile.stdin.end();
  for (const viewer of [board, busy]) await viewer.shows('#roofline h1', /^paced$/);
  await board.hasColumn('Calls', ['1', '2']);
}, { skip: lacksEngine });

browserTest('the page reconnects after carmd restarts', BOX, async (board) => {
  const { service } = board;
  await service.stop();
  await board.shows('#notices', /Reconnecting/);
  writeFiles(service.results, { 'box/applications.jsonl': lines([run('after', [point('after', 1, 3)])]) });
  await service.start([]);
  await board.hasColumn('GFLOP/s', ['3.00']);
  assert.equal(await board.page.locator('#notices').innerText(), '');
  board.allowLostConnection();
});

browserTest('the Profile page runs a command, streams its output, and cancels it', {}, async (board) => {
  const { page } = board;
  await board.click('Profile');
  await board.shows('.guide', /no shell/);
  assert.deepEqual(await page.getByRole('combobox', { name: 'Backend' }).locator('option').allTextContents(), ['auto', 'papi', 'perf', 'dbi', 'clock']);
  const start = async (command) => {
    await page.getByRole('textbox', { name: 'Command' }).fill(command);
    await board.click('Start profile');
  };
  await start('echo "open');
  await board.shows('.refusal', /Not started: .*quote/);
  board.allowStatus(400);
  await start(`sh -c 'echo "<b>begun</b>"; exec sleep 600'`);
  await board.shows('.status', /Running.*0:0[1-9] elapsed.*\n<b>begun<\/b>\n/is);
  await page.reload();
  await board.click('Cancel');
  await board.shows('.state', /Cancelled/i);
  await start('false');
  await board.shows('.status', /Failed\s+exit status 1/i);

  await page.locator('#profile .advanced summary').click();
  await board.choose('Backend', 'perf');
  await page.getByLabel('Interval (ms)').fill('100');
  await board.choose('Backend', 'clock');
  await board.choose('Aggregation', 'region_merged');
  await page.getByLabel('Application name').fill('my app');
  await start(`sh -c 'echo work 1 | "$0"' '${PACED}'`);
  await board.shows('.state', /Succeeded/i);
  await board.shows('.command', /--backend clock --aggregation region_merged --app-name 'my app' -- sh/);
  await board.click('Open CARM View');
  await board.hasColumn('Point', ['work']);
  // A job that measures nothing has a live run that can be gone by the time the page asks for it.
  board.allowStatus(404);
});

browserTest('the Benchmark page measures a roof, which then shows', {}, async (board) => {
  const { page, service } = board;
  await board.click('Open the benchmark page');
  await page.locator('#benchmark .advanced summary').click();
  const texts = { 'Thread counts': '1', 'Run time (s)': '0.01', 'Result name': 'fresh' };
  for (const [name, text] of Object.entries(texts)) await page.getByRole('textbox', { name }).fill(text);
  for (const name of [process.arch === 'x64' ? 'x86' : 'arm', 'f32', 'L1', 'plot']) await page.getByRole('checkbox', { name, exact: true }).click();
  await page.getByRole('textbox', { name: 'Simulator' }).fill(`sh -c "sleep 600" {binary}`);
  await board.click('Start benchmark');
  await board.shows('.facts', /stage: (compiling|running)/);
  assert.ok(await page.getByRole('button', { name: 'Start benchmark' }).isDisabled());
  await board.click('Cancel');
  await board.shows('.state', /Cancelled/i);

  await page.getByRole('textbox', { name: 'Simulator' }).fill('');
  await board.click('Start benchmark');
  await board.shows('.status', /Succeeded\s+(\d+) of \1 measurements/i);
  assert.doesNotMatch(await page.locator('.output').innerText(), /CARM_PROGRESS/);
  await board.click('Open CARM View');
  await board.shows('#roofline .legend', /^fresh \((x86|arm), 1 thread, f64\)$/);
  await eventually(async () => assert.equal((await service.get('machines')).machines[0].benchmarks[0].bandwidths[0].level, 'L1'));
});
