// The Profile and Benchmark pages: their forms, their output, a cancel, and the run that they lead to.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { existsSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';

import { BOX, lines, point, run } from '../api/records.js';
import { CARM, eventually, isRunning, lacksEngine, PACED, writeFiles } from '../api/service.js';
import { browserTest } from './dashboard.js';

/** By its date, no run of a test is newer. */
const FUTURE = { ...BOX, 'box/applications.jsonl': lines([run('future', [point('future', 1, 1)], { date: '2999-01-01T00:00:00' })]) };

async function startProfile(board, command) {
  await board.page.getByRole('textbox', { name: 'Command' }).fill(command);
  await board.click('Start profile');
}

browserTest('Open CARM View shows the job’s run, whose command a shell runs the same way', FUTURE, async (board) => {
  const { page, service } = board;
  symlinkSync(PACED, join(service.home, 'app'));
  await page.locator('.run .show').click();
  await board.click('Calls');
  await board.click('Profile');
  await startProfile(board, `sh -c 'echo "a b" "$1"; echo work 1 | "$0"' ~/app "it's"`);
  await board.shows('.state', /Succeeded/i);
  await board.click('Open CARM View');
  await board.hasColumn('Point', ['work']);
  assert.doesNotMatch(page.url(), /sort=/);
  const [, command] = (await page.locator('#roofline .heading p').innerText()).split(' · ');
  assert.equal(execFileSync('sh', ['-c', command], { encoding: 'utf8' }), 'a b it\'s\n');

  await board.click('Profile');
  await page.locator('#profile .advanced summary').click();
  await page.getByLabel('Output directory').fill('~/work');
  await page.getByLabel('Machine name').fill('box');
  await startProfile(board, `sh -c 'echo work 1 | "$0"' ~/app`);
  await board.shows('.status', /Succeeded.*no run in this results folder/is);
  assert.ok(existsSync(join(service.home, 'work/box/applications.jsonl')));
  assert.equal(await page.getByRole('link', { name: 'Open CARM View' }).count(), 0);
});

browserTest('output shows as in a terminal, and a form keeps nothing of its last try', {}, async (board) => {
  const { page } = board;
  await board.click('Profile');
  await startProfile(board, String.raw`sh -c 'printf "\033[1;31mhot\033[0m cold\n10%% done\r50%%\r\033[K99%%\n"; exit 3'`);
  await board.shows('.status', /Failed.*\nhot cold\n99%\n/is);
  assert.deepEqual(await page.locator('.output span').first().evaluate((span) => {
    const { color, fontWeight } = getComputedStyle(span);
    return [span.textContent, color, fontWeight];
  }), ['hot', 'rgb(180, 35, 24)', '700']);

  await startProfile(board, 'echo "open');
  await board.shows('.refusal', /quote/);
  assert.equal(await page.locator('.status').count(), 0);
  board.allowStatus(400);
  await page.getByRole('textbox', { name: 'Command' }).fill('echo "closed"');
  assert.equal(await page.locator('.refusal').count(), 0);
  await board.click('Start profile');
  await board.shows('.status', /^Succeeded(?!.*(hot|exit status)).*\nclosed\n/is);
  // These jobs measure nothing, so a live run of theirs can be gone by the time the page asks for it.
  board.allowStatus(404);
});

browserTest('a cancel ends processes of other groups and sessions, and keeps what was measured', BOX, async (board) => {
  const { service } = board;
  // All of them ignore SIGTERM. One has a group of its own, one a session, and one has lost its parent too.
  writeFiles(service.home, { 'job.sh': `trap "" TERM; set -m
    sleep 600 & echo $! >>pids
    set +m
    setsid sh -c 'echo $$ >>pids; exec sleep 600' &
    (setsid sh -c 'echo $$ >>pids; exec sleep 600' &)
    (echo work 3; exec sleep 600) | setsid sh -c 'echo $$ >>pids; exec "$0"' '${PACED}'` });
  await board.click('Profile');
  await startProfile(board, 'bash job.sh');
  const pids = await eventually(async () => {
    const [{ id }] = (await service.get('status')).live;
    assert.equal((await service.get('points', { run: id })).points[0].flops, 3e6);
    const written = readFileSync(join(service.home, 'pids'), 'utf8').trim().split('\n');
    assert.equal(written.filter(isRunning).length, 4);
    return written;
  });
  await board.click('Cancel');
  await board.shows('.status', /Cancelled\s+what was measured is kept/i);
  assert.deepEqual(pids.filter(isRunning), []);
  const { run: { machine, id } } = await service.get('job', { kind: 'profile' });
  const stored = await service.get('points', { machine, run: id });
  assert.deepEqual([stored.run.live, stored.points[0].flops], [undefined, 3e6]);
  await board.click('Open CARM View');
  await board.hasColumn('Point', ['work']);
}, { skip: lacksEngine });

/** Those that a job sets itself, or that only print something. */
const NOT_IN_A_FORM = ['help', 'progress-format', 'list-metrics'];

browserTest('the forms offer every flag of their commands, and refuse an empty list', {}, async (board) => {
  const { page } = board;
  for (const [title, command] of [['Profile', 'profile'], ['Benchmark', 'benchmark']]) {
    await board.click(title);
    if (command === 'profile') await board.choose('Backend', 'perf');
    const flags = execFileSync(CARM, [command, '--help'], { encoding: 'utf8' }).match(/(?<=^ +(-\w, )?--)[\w-]+/gm);
    const offered = await page.locator(`#${command} [data-option]`).evaluateAll((all) => all.map(({ dataset }) => dataset.option));
    assert.ok(flags.length > 10);
    assert.deepEqual(offered.sort(), flags.filter((flag) => !NOT_IN_A_FORM.includes(flag)).sort());
  }
  for (const name of ['f32', 'f64']) await page.getByRole('checkbox', { name, exact: true }).uncheck();
  await board.click('Start benchmark');
  await board.shows('.refusal', /^Not started: Data types has none ticked; tick at least one.$/);
  assert.deepEqual(await board.service.get('job', { kind: 'benchmark' }), {});

  await page.getByRole('checkbox', { name: 'f32', exact: true }).check();
  await page.locator('#benchmark .advanced summary').click();
  await page.getByLabel('Memory layouts').fill('single, split');
  await page.getByLabel('Gap between buffers').fill('4KiB');
  await page.getByLabel('Write a topology file').fill('~/cpus.toml');
  await board.click('Start benchmark');
  await board.shows('.status', /^Succeeded.*--data-type f32 --mem-layouts single split --per-thread-buffer-gap 4KiB/is);
  assert.ok(existsSync(join(board.service.home, 'cpus.toml')));
});

browserTest('an import shows its own run, by the later of two records', FUTURE, async (board) => {
  const { page, service } = board;
  const record = (gflops, complete) => run('moved', [point('moved_step', 1, gflops)], { run_id: '00000000000000bb', complete });
  await board.click('Profile');
  const folder = join(service.home, 'upload/box');
  for (const [records, expected] of [[[record(2, true)], '2.00'], [[record(2, true), record(5, true)], '5.00']]) {
    writeFiles(folder, { 'applications.jsonl': lines(records) });
    const [chooser] = await Promise.all([page.waitForEvent('filechooser'), board.click('Import')]);
    await chooser.setFiles(folder);
    await board.shows('#pages h1', /^moved$/);
    await board.hasColumn('GFLOP/s', [expected]);
  }
});
