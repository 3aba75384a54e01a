// Who may do what, and what the service does with requests that it should not serve.
import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readdirSync, statSync } from 'node:fs';
import { connect } from 'node:net';
import { join } from 'node:path';
import test from 'node:test';

import { APP, BOX, lines } from './records.js';
import { CARM, eventually, serve, Service } from './service.js';

const api = (method, routes) => routes.map((route) => [method, `/api/v1/${route}`]);
const READS = [['GET', '/'], ['GET', '/main.js'], ['GET', '/libraries.js'],
  ...api('GET', ['about', 'status', 'machines', 'runs', 'points', 'breakdown', 'callers', 'listing', 'timeline', 'scaling', 'settings'])];
const OWNER_ONLY = [
  ['PATCH', '/api/v1/settings', '{"line_width": 3}'],
  ['POST', '/api/v1/import?machine=new&file=applications.jsonl', lines([APP])],
  ['POST', '/api/v1/job?kind=profile', '{"command": "touch ran"}'],
  ...api('GET', ['job?kind=profile']),
  ...api('DELETE', ['job?kind=profile', 'run?machine=box&run=0']),
];

async function assertNothingHappened(service) {
  assert.deepEqual(readdirSync(service.results), ['box']);
  assert.deepEqual(await service.get('settings'), {});
  assert.deepEqual(await service.get('job', { kind: 'profile' }), {});
}

test('every route answers 401 to a missing or wrong token', async (t) => {
  const service = await serve(t, BOX);
  for (const [method, path, body] of [...READS, ...OWNER_ONLY, ['GET', '/nothing'], ['OPTIONS', '/api/v1/job']]) {
    for (const token of [null, 'wrong', service.token.slice(0, -1), `${service.token}0`]) {
      assert.equal((await service.send(method, path, { token, body })).status, 401, `${method} ${path}`);
    }
  }
  await assertNothingHappened(service);
});

test('the read-only token, the cookie and a token in the URL read, but start and write nothing', async (t) => {
  const service = await serve(t, BOX);
  const [setCookie] = (await service.send('GET', `/${service.url.search}`, { token: null })).headers['set-cookie'];
  assert.match(setCookie, new RegExp(`=${service.readToken};.*HttpOnly; SameSite=Strict`));
  const ways = [
    [{ token: service.readToken }, ''],
    [{ token: null, headers: { Cookie: setCookie.split(';')[0] } }, ''],
    [{ token: null }, `token=${service.token}`],
  ];
  for (const [way, query] of ways) {
    const send = (method, path, body) => service.send(method, `${path}${path.includes('?') ? '&' : '?'}${query}`, { ...way, body });
    const about = await send('GET', '/api/v1/about');
    assert.equal(about.json.is_owner, false);
    assert.ok(!about.text.includes(service.token));
    for (const [method, path, body] of OWNER_ONLY) assert.equal((await send(method, path, body)).status, 403, path);
  }
  await assertNothingHappened(service);
});

test('requests from another origin are refused, even with the owner\'s token', async (t) => {
  const service = await serve(t, BOX);
  const foreign = [{ Origin: 'http://127.0.0.1:1' }, { Origin: 'null' }, { 'Sec-Fetch-Site': 'same-site', 'Sec-Fetch-Mode': 'no-cors' }];
  for (const headers of foreign) {
    for (const [method, path, body] of [...READS, ...OWNER_ONLY, ['OPTIONS', '/api/v1/job']]) {
      const answer = await service.send(method, path, { headers, body });
      assert.equal(answer.status, 403, path);
      assert.equal(answer.headers['access-control-allow-origin'], undefined);
    }
  }
  await assertNothingHappened(service);
  for (const headers of [{ Origin: service.url.origin }, { 'Sec-Fetch-Site': 'cross-site', 'Sec-Fetch-Mode': 'navigate' }]) {
    assert.equal((await service.send('GET', '/', { headers })).status, 200);
  }
});

test('every answer has a strict content security policy, and only the page\'s files are served', async (t) => {
  const service = await serve(t, BOX);
  for (const [method, path] of READS) {
    const policy = (await service.send(method, path)).headers['content-security-policy'];
    assert.match(policy, /default-src 'none'; script-src 'self';.*frame-ancestors 'none'/);
    assert.doesNotMatch(policy, /unsafe|\*/);
  }
  for (const path of ['/results/box/applications.jsonl', '/../results/box/applications.jsonl', '/api/v1/aboutx', '/ui/']) {
    assert.equal((await service.send('GET', path)).status, 404, path);
  }
});

test('an imported name cannot leave the results folder', async (t) => {
  const service = await serve(t, BOX);
  const file = 'applications.jsonl';
  const machines = ['..', '.', '', '../out', join(service.home, 'out'), 'box/../../out', 'a\0b', 'x'.repeat(256)];
  for (const query of [...machines.map((machine) => ({ machine, file })), { machine: 'box', file: `../../${file}` }, { machine: 'box', file: 'machine.json' }]) {
    const { status, json } = await service.call('POST', 'import', query, lines([APP]));
    assert.equal(status, 400, JSON.stringify(query));
    assert.match(json.error, /must be a folder name/);
  }
  await assertNothingHappened(service);
  assert.ok(!existsSync(join(service.home, 'out')) && !existsSync(join(service.home, file)));
});

test('a body over the limit is refused before it is sent', async (t) => {
  const service = await serve(t, BOX);
  for (const [path, limit] of [['/api/v1/job?kind=profile', 65536], ['/api/v1/import?machine=a&file=benchmarks.jsonl', 64 * 2 ** 20]]) {
    const { status, json } = await service.send('POST', path, { headers: { 'Content-Length': limit + 1 } });
    assert.deepEqual([status, json.error], [413, `the body has ${limit + 1} bytes, over the limit of ${limit}`]);
  }
  const chunked = await service.send('POST', '/api/v1/job?kind=profile', { headers: { 'Transfer-Encoding': 'chunked' } });
  assert.equal(chunked.status, 411);
});

test('clients that are idle, or stop inside their headers or their body, hold up no other', async (t) => {
  const service = await serve(t, BOX);
  const headers = `PATCH /api/v1/settings HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer ${service.token}\r\n`;
  const beginnings = ['', headers, `${headers}Content-Length: 20\r\n\r\n{`];
  const stalled = Array.from({ length: 72 }, () => connect(service.url.port, '127.0.0.1').resume());
  await Promise.all(stalled.map((socket) => once(socket, 'connect')));
  stalled.forEach((socket, index) => socket.write(beginnings[index % 3]));
  const tabs = Array.from({ length: 10 }, async () => {
    for (let poll = 0; poll < 5; poll++) await service.get('status');
    return (await service.newestPoints('box')).total;
  });
  assert.deepEqual(await Promise.all(tabs), Array(10).fill(3));
  // Had the answers waited, the stalled connections would have timed out first.
  assert.ok(stalled.every((socket) => socket.readyState === 'open'));
  stalled.forEach((socket) => socket.destroy());
  await assertNothingHappened(service);
});

test('one address cannot take all the connections', async (t) => {
  const service = new Service();
  t.after(() => service.remove());
  await service.start(['--gui-port=0'], ['prlimit', '--nofile=128', CARM, 'gui']);
  // An eighth of 128 is 16 connections, and one address gets 12 of them.
  const idle = Array.from({ length: 20 }, () =>
    connect({ host: '127.0.0.1', port: service.url.port, localAddress: '127.0.0.2' }).on('error', () => {}).resume());
  await eventually(() => assert.equal(idle.filter((socket) => !socket.destroyed).length, 12));
  await service.get('status');
  idle.forEach((socket) => socket.destroy());
});

test('a service keeps its token and port across a restart, in a private folder', async (t) => {
  const service = await serve(t);
  const { href } = service.url;
  assert.match(service.token, /^[0-9a-f]{32}$/);
  assert.equal(await service.stop(), 0);
  await service.start([]);
  assert.equal(service.url.href, href);
  assert.equal(statSync(join(service.home, '.local/state/carm')).mode & 0o777, 0o700);
});

test('CARM_TOKEN presets the token, and neither jobs nor the request log see it', async (t) => {
  const service = new Service();
  t.after(() => service.remove());
  service.env.CARM_TOKEN = 'chosen-token';
  await service.start(['--gui-port', '0', '--gui-debug']);
  assert.equal(service.token, 'chosen-token');
  await service.send('GET', '/?token=chosen-token');
  await service.call('POST', 'job', { kind: 'profile' }, { command: 'env' });
  const { output } = await eventually(async () => {
    const job = await service.get('job', { kind: 'profile' });
    assert.notEqual(job.state, 'running');
    return job;
  });
  assert.match(output, /^HOME=/m);
  assert.match(service.log, /GET \/: 200/);
  assert.doesNotMatch(output + service.log, /chosen-token/);
});

test('a busy port gives way to the next, and a second service of one folder points to the first', async (t) => {
  const first = await serve(t);
  const second = await serve(t, {}, ['--gui-port', first.url.port]);
  assert.ok(Number(second.url.port) > Number(first.url.port));
  const gui = (...options) =>
    spawnSync(CARM, ['gui', '--gui-host', '127.0.0.1', '--results-dir', first.results, ...options], { env: first.env, encoding: 'utf8', timeout: 20_000 });
  const again = gui('--gui-port', '0');
  assert.equal(again.status, 1);
  assert.ok(again.stderr.includes(first.url.href), again.stderr);
  const misused = gui('--gui-port', '70000');
  assert.equal(misused.status, 2);
  assert.match(misused.stderr, /give a number from 0 to 65535/);
});

test('a browser may keep the icon, and nothing else', async (t) => {
  const service = await serve(t, BOX);
  const cachingOf = async (path) => (await service.send('GET', path)).headers['cache-control'];
  assert.match(await cachingOf('/icon.svg'), /max-age/);
  for (const path of ['/', '/main.js', '/api/v1/about']) assert.equal(await cachingOf(path), 'no-store');
});
