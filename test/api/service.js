// Runs carm gui on the loopback address, in a scratch folder.
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import http from 'node:http';
import https from 'node:https';
import { tmpdir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';

const ROOT = fileURLToPath(new URL('../..', import.meta.url));
export const BUILD = resolve(process.env.BUILD ?? join(ROOT, 'build'));
export const CARM = join(BUILD, 'bin/carm');
export const PACED = join(BUILD, 'test/paced');
export const SAMPLES = join(ROOT, '../shared/samples/results');
export const lacksEngine = process.arch !== 'x64' && 'the counting engine needs x86-64';

/** Retries until `check` no longer throws. */
export async function eventually(check) {
  for (const deadline = Date.now() + 20_000; ; await sleep(30)) {
    try {
      return await check();
    } catch (error) {
      if (Date.now() > deadline) throw error;
    }
  }
}

export function near(actual, expected, tolerance = 1e-9) {
  assert.ok(Math.abs(actual - expected) <= tolerance * Math.abs(expected), `${actual} is not ${expected}`);
}

/** A killed process whose parent went first may stay a zombie. */
export function isRunning(pid) {
  try {
    return !readFileSync(`/proc/${pid}/stat`, 'utf8').includes(') Z ');
  } catch {
    return false;
  }
}

/** The FLOPs under a series of a timeline. */
export const integral = ({ steps }) => steps.reduce((flops, { from_s, to_s, gflops }) => flops + gflops * 1e9 * (to_s - from_s), 0);

export function writeFiles(folder, files) {
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), text);
  }
}

export class Service {
  home = mkdtempSync(join(tmpdir(), 'carm-test-'));
  results = join(this.home, 'results');
  env = {
    PATH: process.env.PATH, LD_LIBRARY_PATH: process.env.LD_LIBRARY_PATH,
    HOME: this.home, XDG_RUNTIME_DIR: this.home, TMPDIR: this.home, CARM_PMU: 'none',
  };
  log = '';
  printed = '';
  /** The certificate to trust, if it speaks HTTPS. */
  ca;
  #children = [];

  #spawn(args, program = CARM) {
    const child = spawn(program, args, { env: this.env, cwd: this.home });
    child.ended = once(child, 'close').then(([status]) => status);
    child.stderr.on('data', (text) => (this.log += text));
    this.#children.push(child);
    return child;
  }

  /** `command` is what stands for carm gui. */
  async start(options = ['--gui-port', '0'], [program, ...words] = [CARM, 'gui']) {
    this.daemon = this.#spawn([...words, '--gui-host=127.0.0.1', `--results-dir=${this.results}`, ...options], program);
    this.daemon.stdout.on('data', (text) => (this.printed += text));
    const failure = this.daemon.ended.then(() => [this.log]);
    const [printed] = await Promise.race([once(this.daemon.stdout, 'data'), failure]);
    assert.match(String(printed), /^Dashboard: /);
    this.url = new URL(String(printed).split(' ')[1].trim());
    this.token = this.url.searchParams.get('token');
    this.readToken = (await this.get('about')).read_only_token;
    return this;
  }

  /** `field` is one of /proc/PID/status, such as VmRSS. */
  memoryBytes(field) {
    return 1024 * readFileSync(`/proc/${this.daemon.pid}/status`, 'utf8').match(`${field}:\\s*(\\d+)`)[1];
  }

  stop() {
    this.daemon.kill();
    return this.daemon.ended;
  }

  async remove() {
    for (const child of this.#children.reverse()) {
      child.stdin.destroy();
      child.kill();
      await child.ended;
    }
    rmSync(this.home, { recursive: true, force: true });
  }

  /** A carm profile that stores into the machine `box`. */
  profile(command, options = []) {
    return this.#spawn(['profile', '--output-dir', this.results, '--machine-name', 'box', ...options, '--', ...command]);
  }

  /** One of `paced`, which does what is written to its stdin. */
  profilePaced(aggregation = 'region_merged') {
    return this.profile([PACED], ['--aggregation', aggregation]);
  }

  /** The exit status and the messages of a carm gui that is expected not to start. */
  async refusal(options) {
    this.log = '';
    await assert.rejects(this.start(['--gui-port=0', ...options]));
    return [await this.daemon.ended, this.log];
  }

  /** Unlike fetch, it sends any header and path as given. `token: null` sends none. */
  async send(method, path, { token = this.token, headers = {}, body } = {}) {
    const authorization = token ? { Authorization: `Bearer ${token}` } : {};
    const length = body === undefined ? {} : { 'Content-Length': Buffer.byteLength(body) };
    const sent = (this.ca ? https : http).request({ host: '127.0.0.1', ca: this.ca, port: this.url.port, method, path, agent: false, headers: { ...authorization, ...length, ...headers } });
    sent.end(body);
    const [response] = await once(sent, 'response');
    const chunks = [];
    for await (const chunk of response) chunks.push(chunk);
    const text = new TextDecoder('utf-8', { fatal: true }).decode(Buffer.concat(chunks));
    const isJson = response.headers['content-type']?.startsWith('application/json');
    return { status: response.statusCode, headers: response.headers, text, json: isJson && JSON.parse(text) };
  }

  call(method, route, query = {}, body = undefined) {
    return this.send(method, `/api/v1/${route}?${new URLSearchParams(query)}`, { body: typeof body === 'object' ? JSON.stringify(body) : body });
  }

  async get(route, query) {
    const { status, text, json } = await this.call('GET', route, query);
    assert.equal(status, 200, text);
    return json;
  }

  async newestPoints(machine, query = {}) {
    const { runs } = await this.get('runs', { machine });
    return this.get('points', { machine, run: runs[0].id, ...query });
  }
}

/** A service of `files`, which ends with the test `t`. */
export function serve(t, files = {}, options = undefined) {
  const service = new Service();
  t.after(() => service.remove());
  writeFiles(service.results, files);
  return service.start(options);
}
