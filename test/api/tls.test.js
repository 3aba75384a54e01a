// The dashboard over HTTPS, with certificates that the openssl command makes.
import assert from 'node:assert/strict';
import { execFileSync, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { connect } from 'node:net';
import { join } from 'node:path';
import test from 'node:test';
import tls from 'node:tls';

import { BOX, cloud, lines } from './records.js';
import { Service, writeFiles } from './service.js';

const skip = spawnSync('openssl', ['version']).error && 'there is no openssl on PATH';

const NEW_CERTIFICATE = 'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes';
const opensslIn = ({ home }) => (line) => execFileSync('openssl', line.split(' '), { cwd: home, stdio: 'pipe' });

/** Its home has own.crt with own.key, both of them in both.pem, and other.crt with other.key. */
function prepare(t) {
  const service = new Service();
  t.after(() => service.remove());
  writeFiles(service.results, BOX);
  const openssl = opensslIn(service);
  for (const name of ['own', 'other']) {
    openssl(`${NEW_CERTIFICATE} -keyout ${name}.key -out ${name}.crt -subj /CN=carm -addext subjectAltName=IP:127.0.0.1`);
  }
  openssl('pkey -in own.key -aes128 -passout pass:secret -out locked.key');
  openssl('ec -in own.key -aes128 -passout pass:secret -out locked-old-style.key');
  service.ca = readFileSync(join(service.home, 'own.crt'));
  writeFileSync(join(service.home, 'both.pem'), service.ca + readFileSync(join(service.home, 'own.key')));
  return service;
}

test('with a certificate the dashboard speaks HTTPS alone, and still wants its token', { skip }, async (t) => {
  const service = await prepare(t).start(['--gui-port=0', '--gui-tls-cert', 'own.crt', '--gui-tls-key', 'own.key']);
  assert.equal(service.url.protocol, 'https:');
  assert.match((await service.send('GET', '/')).headers['set-cookie'][0], /; Secure$/);
  assert.equal((await service.send('GET', '/api/v1/machines', { token: null })).status, 401);

  // Megabytes each way, and many requests at once.
  const imported = await service.call('POST', 'import', { machine: 'big', file: 'applications.jsonl' }, lines([cloud(10_000)]));
  assert.equal(imported.json.added, 1);
  assert.equal((await service.newestPoints('big', { all: 1 })).points.length, 10_000);
  const answers = await Promise.all(Array.from({ length: 80 }, () => service.get('about')));
  assert.ok(answers.every(({ is_owner }) => is_owner));

  const { ca } = service;
  service.ca = undefined;
  await assert.rejects(service.get('about'), { code: 'ECONNRESET' });
  service.ca = ca;
  const silent = connect(Number(service.url.port), '127.0.0.1').on('error', () => {});
  await once(silent, 'connect');
  assert.equal((await service.get('about')).is_owner, true);
  assert.equal(await service.stop(), 0);
  silent.destroy();
});

test('one file may hold the certificate and the key', { skip }, async (t) => {
  const service = await prepare(t).start(['--gui-port=0', '--gui-tls-cert', 'both.pem']);
  assert.equal((await service.get('machines')).machines[0].name, 'box');
});

test('a chain is sent whole, so a client needs only its root', { skip }, async (t) => {
  const service = prepare(t);
  const openssl = opensslIn(service);
  openssl(`${NEW_CERTIFICATE} -CA own.crt -CAkey own.key -keyout middle.key -out middle.crt -subj /CN=middle`);
  openssl(`${NEW_CERTIFICATE} -CA middle.crt -CAkey middle.key -keyout host.key -out host.crt -subj /CN=host -addext subjectAltName=IP:127.0.0.1`);
  writeFileSync(join(service.home, 'chain.pem'), ['host.crt', 'middle.crt'].map((name) => readFileSync(join(service.home, name))).join(''));
  await service.start(['--gui-port=0', '--gui-tls-cert', 'chain.pem', '--gui-tls-key', 'host.key']);

  const handshake = async (version) => {
    const socket = tls.connect({ host: '127.0.0.1', port: service.url.port, ca: service.ca, minVersion: version, maxVersion: version, ciphers: 'DEFAULT@SECLEVEL=0' });
    await once(socket, 'secureConnect').finally(() => socket.destroy());
  };
  await handshake('TLSv1.2');
  await assert.rejects(handshake('TLSv1.1'));
});

test('a certificate that cannot serve is refused with its cause', { skip }, async (t) => {
  const service = prepare(t);
  for (const [options, pattern] of [
    ['--gui-tls-cert gone.crt', /gone.crt as a certificate: No such file/],
    ['--gui-tls-cert own.key', /own.key as a certificate: it holds none.*PEM file/s],
    ['--gui-tls-cert own.crt', /own.crt as the certificate's key: it holds none.*--gui-tls-key/s],
    ['--gui-tls-cert own.crt --gui-tls-key other.key', /other.key as the certificate's key: it is the key of another certificate/],
    ['--gui-tls-cert own.crt --gui-tls-key locked.key', /locked.key as the certificate's key: it has a passphrase.*no passphrase/s],
    ['--gui-tls-cert own.crt --gui-tls-key locked-old-style.key', /style.key as the certificate's key: it has a passphrase/],
    ['--gui-tls-cert own.crt --gui-tls-key results', /results as the certificate's key: it cannot be read as a file/],
    ['--gui-tls-key own.key', /needs a certificate/],
  ]) {
    const [status, log] = await service.refusal(options.split(' '));
    assert.notEqual(status, 0);
    assert.match(log, pattern);
  }
});
