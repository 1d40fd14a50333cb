// Applies this folder to an emulator of its own, and runs a day. It needs pubsub-emulator and terraform on the PATH.
const assert = require('node:assert/strict');
const {execFile, spawn} = require('node:child_process');
const {once} = require('node:events');
const {createInterface} = require('node:readline');
const {test} = require('node:test');
const {promisify} = require('node:util');
const {BigQuery} = require('@google-cloud/bigquery');
const {getTestServer} = require('@google-cloud/functions-framework/testing');
const {Storage} = require('@google-cloud/storage');

/**
 * @param {...string} args
 * @returns {Promise<string>} what the command has printed
 */
async function emulator(...args) {
  const {stdout} = await promisify(execFile)('pubsub-emulator', args, {cwd: __dirname});
  return stdout;
}

/**
 * Starts an emulator on a free port, and points this process's clients at it.
 * @param {import('node:test').TestContext} t
 */
async function startEmulator(t) {
  const serve = spawn('pubsub-emulator', ['serve', '--ephemeral', '--enforce-iam', '--host-port=127.0.0.1:0'], {stdio: ['ignore', 'pipe', 'inherit']});
  t.after(() => serve.kill());
  const [ready] = await once(createInterface(serve.stdout), 'line');
  const url = ready.split(' ').at(-1);
  Object.assign(process.env, JSON.parse(await emulator('env', '--json', '--endpoint', url, '--project', 'shop')));
  process.env.CERTIFICATES_URL = `${url}/emulator/certs.json`;
}

/**
 * Starts a handler on a free port, and sends there what is bound for a service or a function.
 * @param {import('node:test').TestContext} t
 * @param {string} name
 * @param {import('node:http').Server} server
 */
async function deploy(t, name, server) {
  await once(server.listen(0, '127.0.0.1'), 'listening');
  t.after(() => server.close());
  const {port} = /** @type {import('node:net').AddressInfo} */ (server.address());
  await emulator('map', name, `http://127.0.0.1:${port}`);
}

/** @param {string} table */
async function rows(table) {
  const [found] = await new BigQuery({projectId: 'shop'}).dataset('sales').table(table).getRows();
  return found;
}

test('a day of orders', async (t) => {
  await startEmulator(t);
  await emulator('terraform', 'init');
  await emulator('terraform', 'apply', '-auto-approve');
  require('./function');
  await deploy(t, 'import-orders', getTestServer('importOrders'));
  await deploy(t, 'books', require('./service').server);
  await emulator('check');

  await new Storage({projectId: 'shop'}).bucket('shop-uploads').file('monday.csv').save('id,cents\nA1,1200\nA2,0\nA3,350\n');
  // The order without an amount gets five attempts, and each retry waits for the clock.
  for (let attempt = 1; attempt < 5; attempt++) {
    await emulator('wait', '--until=idle');
    await emulator('advance', '10m');
  }
  await emulator('wait');
  await emulator('advance', '23h20m');
  await emulator('wait');

  const ledger = await rows('ledger');
  ledger.sort((a, b) => a.entry.localeCompare(b.entry));
  assert.deepEqual(ledger, [{entry: 'A1', cents: 1200}, {entry: 'A3', cents: 350}, {entry: 'total', cents: 1550}]);
  assert.deepEqual(await rows('rejected'), [{data: '{"id":"A2","cents":0}'}]);
});
