// The names of live runs' functions, which a child process of carmd looks up.
import assert from 'node:assert/strict';
import { execFileSync, spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import test from 'node:test';

import { BUILD, CARM, eventually, lacksEngine, serve } from './service.js';

const TEMPLATES = join(BUILD, 'test/templates');
const EVALUATE = /_double evaluate<Term<40, std::map<std::__cxx11::basic_string<char/;

/** A carm profile that goes on until its stdin ends. */
async function startRun(t, service, name, program) {
  const options = ['--output-dir', service.results, '--machine-name', 'box', '--app-name', name];
  const child = spawn(CARM, ['profile', ...options, '--', program], { env: service.env, stdio: ['pipe', 'ignore', 'ignore'] });
  const ended = once(child, 'close').then(([status]) => status);
  t.after(() => child.stdin.destroy());
  const id = await eventually(async () => (await service.get('status')).live.find((run) => run.name === name).id);
  const points = (aggregation) => service.get('points', { machine: 'box', run: id, aggregation });
  return { id, child, ended, points };
}

function childrenOf(service) {
  return spawnSync('pgrep', ['-P', `${service.daemon.pid}`], { encoding: 'utf8' }).stdout.split('\n').filter(Boolean);
}

test('twenty live runs of templated C++, polled throughout, have names and leave carmd up', { skip: lacksEngine }, async (t) => {
  const service = await serve(t);
  const follow = async (name) => {
    const run = await startRun(t, service, name, TEMPLATES);
    const hasNames = async () => {
      const [functions, loops] = await Promise.all([run.points('function'), run.points('loop')]);
      assert.match(functions.points.find(({ label }) => EVALUATE.test(label)).source, /templates.cpp:\d+$/);
      assert.ok(loops.points.some(({ label }) => EVALUATE.test(label) && / loop at templates.cpp:\d+$/.test(label)));
    };
    await eventually(hasNames);
    run.child.stdin.end();
    while (run.child.exitCode === null) await run.points('loop');
    assert.equal(await run.ended, 0);
    await hasNames();
  };
  for (const wave of ['first', 'second']) await Promise.all(Array.from({ length: 10 }, (_, i) => follow(`${wave}${i}`)));
  const { runs } = await service.get('runs', { machine: 'box' });
  assert.deepEqual([runs.length, runs.flatMap(({ warnings }) => warnings ?? [])], [20, []]);
  assert.deepEqual([(await service.get('status')).live, childrenOf(service)], [[], []]);
});

test('a run that waits for its names stays visible, and holds up no other', { skip: lacksEngine }, async (t) => {
  const service = await serve(t);
  // Whoever opens the debug file of this copy waits for a writer.
  const [stuck, debug] = ['stuck', 'stuck.debug'].map((name) => join(service.home, name));
  writeFileSync(debug, 'x');
  execFileSync('objcopy', ['--strip-all', `--add-gnu-debuglink=${debug}`, TEMPLATES, stuck]);
  rmSync(debug);
  execFileSync('mkfifo', [debug]);
  const slow = await startRun(t, service, 'slow', stuck);
  slow.child.stdin.end();
  const [lookup] = await eventually(() => {
    assert.equal(childrenOf(service).length, 1);
    return childrenOf(service);
  });

  const other = await startRun(t, service, 'other', TEMPLATES);
  await eventually(async () => assert.ok((await other.points('function')).points.some(({ label }) => EVALUATE.test(label))));
  other.child.stdin.end();
  assert.equal(await other.ended, 0);
  assert.deepEqual((await service.get('status')).live.map(({ id }) => id), [slow.id]);
  assert.ok((await slow.points('global')).points[0].flops > 0);
  assert.match(readFileSync(`/proc/${lookup}/limits`, 'utf8'), /^Max data size +\d+ /m);

  process.kill(Number(lookup), 'SIGSEGV');
  assert.equal(await slow.ended, 0);
  const { run, points } = await slow.points('function');
  assert.match(points[0].label, /^slow_stuck\+0x[0-9a-f]+$/);
  assert.match(run.warnings.join(), /^the process that read \S+stuck crashed.* have addresses for names/);
  assert.deepEqual([(await service.get('status')).live, childrenOf(service)], [[], []]);
});
