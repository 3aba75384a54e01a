// The commands that the dashboard starts.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdirSync } from 'node:fs';
import { open } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import test from 'node:test';

import { eventually, isRunning, serve } from './service.js';

const PROFILE = { kind: 'profile' };
const start = (service, command) => service.call('POST', 'job', PROFILE, { command, options: ['--verbose', '0'] });

const jobWhen = (service, isReady) =>
  eventually(async () => {
    const job = await service.get('job', PROFILE);
    assert.ok(isReady(job), JSON.stringify(job));
    return job;
  });
const ended = (service) => jobWhen(service, ({ state }) => state !== 'running');

test('a command is split as the shell splits it, and shown so that a shell reads it back', async (t) => {
  const service = await serve(t);
  const command = String.raw`printf '[%s]' "a b" c\ d '' "it's" 'q"' "x\"y\z" é`;
  await start(service, command);
  const job = await ended(service);
  const expected = execFileSync('sh', ['-c', command], { encoding: 'utf8' });
  assert.equal(job.output, expected);
  assert.equal(execFileSync('sh', ['-c', job.command.split(' -- ')[1]], { encoding: 'utf8' }), expected);
});

test('no shell runs it: nothing is expanded, piped or redirected', async (t) => {
  const service = await serve(t);
  await start(service, 'echo $HOME * `id` | cat > made ;');
  assert.equal((await ended(service)).output, '$HOME * `id` | cat > made ;\n');
  assert.ok(!existsSync(join(service.home, 'made')));
});

test('~ is the home folder wherever bash takes it so', async (t) => {
  const service = await serve(t);
  const command = String.raw`printf '[%s]' ~ ~/a '~/b' \~/c "~" ~"/d" e~/f ~root/g ~nobody-at-all/h A_1=~/i --j=~/k ~/'l m'`;
  await start(service, command);
  assert.equal((await ended(service)).output, execFileSync('bash', ['-c', command], { encoding: 'utf8', env: service.env }));
});

test('a job writes to a terminal if it asks for one, and its id stays its own', async (t) => {
  const service = await serve(t);
  const command = `sh -c 'test -t 1 && echo terminal || echo pipe; echo "[$CARM_JOB_ID]"'`;
  await start(service, command);
  assert.equal((await ended(service)).output, 'pipe\n[]\n');
  await service.call('POST', 'job', PROFILE, { command, options: ['--verbose', '0'], terminal: true });
  assert.equal((await ended(service)).output, 'terminal\r\n[]\r\n');
});

test('an open quote is refused, and a failure has its status', async (t) => {
  const service = await serve(t);
  const { status, json } = await start(service, 'echo "open');
  assert.equal(status, 400);
  assert.match(json.error, /inside a quote.*close it/);
  await start(service, 'sh -c "exit 7"');
  const job = await ended(service);
  assert.deepEqual([job.state, job.exit_status], ['failed', 7]);
});

test('one job runs at a time, streams its output, and a cancel ends all its processes', async (t) => {
  const service = await serve(t);
  await start(service, `sh -c 'trap "" TERM; sleep 600 & echo $!; wait'`);
  const { id, output, next_offset } = await jobWhen(service, (job) => job.output.endsWith('\n'));
  assert.ok(isRunning(parseInt(output)));
  assert.equal((await service.get('job', { ...PROFILE, id, offset: next_offset })).output, '');
  for (const kind of ['benchmark', 'profile']) {
    assert.equal((await service.call('POST', 'job', { kind }, { command: 'true' })).status, 409);
  }
  await service.call('DELETE', 'job', PROFILE);
  assert.equal((await ended(service)).state, 'cancelled');
  await eventually(() => assert.ok(!isRunning(parseInt(output))));
});

test('of a flood of output the end is kept, and the cut is told', async (t) => {
  const service = await serve(t);
  await start(service, 'seq 200000');
  const { output, output_was_cut } = await ended(service);
  assert.ok(output_was_cut && output.length <= 256 * 1024 && output.endsWith('\n199999\n200000\n'));
});

test('a job does not outlive the service', async (t) => {
  const service = await serve(t);
  await start(service, `sh -c 'echo $$; exec sleep 600'`);
  const { output } = await jobWhen(service, (job) => job.output.endsWith('\n'));
  assert.equal(await service.stop(), 0);
  await eventually(() => assert.ok(!isRunning(parseInt(output))));
});

test('jobs start and are followed while a change of the settings waits for its file', async (t) => {
  const service = await serve(t);
  const pipe = join(service.home, '.config/carm/gui-settings.json');
  mkdirSync(dirname(pipe), { recursive: true });
  execFileSync('mkfifo', [pipe]);
  const change = service.call('PATCH', 'settings', {}, { line_width: 3 });
  // This opens once carmd has begun to read.
  const writer = await open(pipe, 'w');
  try {
    const starts = Array.from({ length: 8 }, () => start(service, 'sleep 60'));
    const answers = await Promise.race([Promise.all(starts), once(AbortSignal.timeout(20_000), 'abort')]);
    assert.deepEqual(answers.map(({ status }) => status).sort(), [200, ...Array(7).fill(409)]);
    assert.equal((await service.get('job', PROFILE)).state, 'running');
  } finally {
    await writer.close();
  }
  assert.deepEqual((await change).json, { line_width: 3 });
});
