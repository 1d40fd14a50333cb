const assert = require('node:assert/strict');
const {EventEmitter, on} = require('node:events');
const {before, test} = require('node:test');
const {startEmulator} = require('pubsub-emulator');
const {startBilling} = require('./billing');

/** @type {import('pubsub-emulator').Emulator} */
let emulator;

before(async () => {
  emulator = await startEmulator();
  await emulator.apply('terraform');
  Object.assign(process.env, emulator.env); // Google's client now uses the emulator.
});

/**
 * Places an order with a bank that declines its first few charges.
 * @param {import('pubsub-emulator').Project} project
 * @param {number} declines
 * @returns {Promise<AsyncIterator<unknown>>} an entry for each attempt to charge
 */
async function placeOrder(project, declines) {
  const bank = new EventEmitter();
  const attempts = on(bank, 'charge');
  const billing = startBilling(project.id, () => {
    bank.emit('charge');
    if (declines-- > 0) throw new Error('declined');
  });
  project.beforeReset(billing.stop);
  await billing.place('order-1');
  return attempts;
}

test('a declined charge is retried after 10 minutes', () =>
  emulator.withProject({from: 'local'}, async project => {
    const attempts = await placeOrder(project, 1);
    await attempts.next();
    await project.wait('idle'); // The emulator has the nack.
    await project.advance('10m');
    await project.wait('drained'); // The second attempt was acked.
    assert.deepEqual(await project.published('failed-orders'), []);
  }));

test('an order that fails three times becomes a dead letter', () =>
  emulator.withProject({from: 'local'}, async project => {
    const attempts = await placeOrder(project, 3);
    for (let attempt = 1; attempt <= 3; attempt++) {
      await attempts.next();
      await project.wait('idle');
      await project.advance('10m');
    }
    const [letter] = await project.published('failed-orders');
    assert.equal(letter.data.toString(), 'order-1');
  }));
