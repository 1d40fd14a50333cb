import assert from 'node:assert/strict';
import {spawn, spawnSync} from 'node:child_process';
import {once} from 'node:events';
import {mkdirSync, writeFileSync} from 'node:fs';
import {createServer} from 'node:http';
import {after, test} from 'node:test';
import {startEmulator} from 'pubsub-emulator';

process.env.PUBSUB_EMULATOR_CREDENTIAL = 'id:s3cr3t';
const emulator = await startEmulator();
after(() => emulator.stop());

async function call(method, path, body) {
  const headers = {authorization: `Basic ${btoa('id:s3cr3t')}`};
  const response = await fetch(`${emulator.url}/v1/domains/default/projects/${path}`, {method, headers, body: JSON.stringify(body)});
  return response.json();
}
const publish = (project, ...texts) => call('POST', `${project.id}/topics/orders/publish`, {messages: texts.map(text => ({data: btoa(text)}))});

await call('PUT', 'shop/topics/orders', {});
await call('PUT', 'shop/subscriptions/worker', {subscription: {topic: 'orders'}});

test('a failure prints what is left, and is not hidden by a clean-up', async () => {
  let id;
  const failing = emulator.withProject({from: 'shop'}, async project => {
    id = project.id;
    project.beforeReset(() => assert.fail('a later error'));
    await publish(project, 'lost order');
    await project.wait('drained', {timeout: '0s'});
  });
  await assert.rejects(failing, /subscription worker has 1 unprocessed/);
  assert.deepEqual((await call('GET', `${id}/topics`)).topics, []);
});

test('a project has its own clock, faults and messages', () =>
  emulator.withProject({from: 'shop'}, async project => {
    const other = await emulator.newProject();
    await project.advance('1d');
    assert.equal(Math.round(((await project.now()) - (await other.now())) / 3600e3), 24);
    const fault = await project.fault({effect: 'publish_error', topic: 'orders'});
    assert.ok((await publish(project, 'refused')).error);
    assert.equal(await fault.hits(), 1);
    await fault.remove();
    const texts = Array.from({length: 250}, (_, i) => String(i));
    await publish(project, '', ...texts).then(() => publish(project, ...texts));
    assert.deepEqual((await project.published('orders')).map(message => String(message.data)), texts);
    await assert.rejects(project.published(''), /topic is empty/);
    await assert.rejects(other.published('orders'), /does not exist/);
    await assert.rejects(emulator.newProject({from: undefined}), /from is ""/);
  }));

test('each copy maps a service to its own handler', async t => {
  await call('PUT', 'site/topics/orders', {});
  await call('PUT', 'site/subscriptions/hook', {subscription: {topic: 'orders', pushConfig: {pushEndpoint: 'https://api-abcdefghij-ew.a.run.app/in'}}});
  await call('PUT', 'site/buckets/files', {});
  await call('PUT', 'site/subscriptions/files', {subscription: {topic: 'orders', objectStorageConfig: {bucket: 'files'}}});
  const paths = [];
  const server = createServer((request, response) => response.end(String(paths.push(request.url)))).listen(0, '127.0.0.1');
  await once(server, 'listening');
  t.after(() => server.close().closeAllConnections());
  for (const name of ['one', 'two']) {
    await emulator.withProject({from: 'site'}, async project => {
      await project.map('api', `http://127.0.0.1:${server.address().port}/${name}`);
      await publish(project, 'order');
      await project.wait('drained', {subscriptions: ['hook']});
      assert.match(project.buckets.files, /^files-/);
    });
  }
  assert.deepEqual(paths, ['/one/in', '/two/in']);
});

test('an emulator that was joined keeps running', async t => {
  t.after(() => delete process.env.PUBSUB_EMULATOR_HOST);
  process.env.PUBSUB_EMULATOR_HOST = emulator.hostPort;
  const [joined, own] = [await startEmulator(), await startEmulator({args: ['--lenient']})];
  assert.equal(joined.url, emulator.url);
  await Promise.all([joined.stop(), own.stop(), own.stop()]);
  await emulator.newProject({from: 'shop'});
  await assert.rejects(own.newProject({from: 'shop'}), /cannot be reached/);
  process.env.PUBSUB_EMULATOR_HOST = own.hostPort;
  await assert.rejects(startEmulator(), {message: new RegExp(`^PUBSUB_EMULATOR_HOST is ${own.hostPort}`)});
});

test('an error names its cause', async () => {
  await assert.rejects(startEmulator({args: ['--no-such-flag']}), /did not start.*unknown flag --no-such-flag/);
  await assert.rejects(startEmulator({args: ['--credential=a:b']}), /set PUBSUB_EMULATOR_CREDENTIAL/);
  await assert.rejects(emulator.apply('missing'), /missing: no such file/);
  await assert.rejects(emulator.apply('.'), /holds no Terraform files/);
  mkdirSync('-broken');
  writeFileSync('-broken/main.tf', 'variable "region" {}');
  await assert.rejects(emulator.apply('-broken'), /"region" is not set/);
  await emulator.apply('-broken', '-var', 'region=a,b c');
});

test('the emulator ends with a process that is killed', async () => {
  const script = `require('pubsub-emulator').startEmulator().then(e => { console.log(e.hostPort); setInterval(() => {}, 1000) })`;
  const parent = spawn('node', ['-e', script]);
  const url = `http://${String(await once(parent.stdout, 'data')).trim()}/healthz`;
  assert.ok((await fetch(url)).ok);
  parent.kill('SIGKILL');
  while (await fetch(url).catch(() => false));
});

test('the command passes on signals and exit codes', async () => {
  assert.equal(spawnSync('npx', ['pubsub-emulator', 'nonsense']).status, 2);
  const serve = spawn('node_modules/.bin/pubsub-emulator', ['serve', '--ephemeral', '--host-port=127.0.0.1:0']);
  await once(serve.stdout, 'data');
  serve.kill('SIGTERM');
  assert.deepEqual(await once(serve, 'close'), [0, null]);
});
