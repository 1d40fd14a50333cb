'use strict';

const assert = require('node:assert/strict');
const {EventEmitter, once} = require('node:events');
const {join} = require('node:path');
const {after, before, describe, it} = require('node:test');
const {PubSub} = require('@google-cloud/pubsub');
const {startEmulator} = require('pubsub-emulator');
const {publish, Service} = require('./orders');

/** @param {string} order */
const placed = order => ({order, version: 1, status: 'placed'});
/** @param {string} order */
const shipped = order => ({order, version: 2, status: 'shipped'});

/** @type {import('pubsub-emulator').Emulator} */
let emulator;

before(async () => {
  emulator = await startEmulator({args: ['--enforce-iam']});
  await emulator.apply(join(__dirname, '../terraform'));
  Object.assign(process.env, emulator.env);
});

after(() => emulator.stop());

/**
 * Runs a test in its own copy of the project that Terraform declares.
 * @param {string} name
 * @param {number} declines how many charges fail at first
 * @param {(shop: ReturnType<typeof newShop>) => Promise<void>} test
 */
const inShop = (name, declines, test) => it(name, () => emulator.withProject({from: 'shop'}, project => test(newShop(project, declines))));

/**
 * @param {import('pubsub-emulator').Project} project
 * @param {number} declines
 */
function newShop(project, declines) {
  const pubsub = new PubSub({projectId: project.id});
  const topic = pubsub.topic('orders');
  const subscription = pubsub.subscription('billing');
  project.beforeReset(async () => {
    await subscription.close();
    await pubsub.close();
  });

  /** @type {string[]} */
  const charges = [];
  const events = new EventEmitter();
  const service = new Service(order => {
    charges.push(order);
    events.emit('charge');
    if (charges.length <= declines) throw new Error('declined');
  });
  /** @param {number} count */
  const attempted = async count => {
    while (charges.length < count) await once(events, 'charge');
  };
  return {project, topic, service, charges, attempted, serve: () => service.listen(subscription)};
}

describe('the order service', {concurrency: true}, () => {
  inShop('retries a declined charge after its backoff', 1, async ({project, topic, service, charges, attempted, serve}) => {
    serve();
    await publish(topic, placed('A'));
    await attempted(1);
    await project.wait('idle'); // The nack has arrived.
    await project.advance('5m');
    await project.wait('idle');
    assert.equal(charges.length, 1);
    await project.advance('5m');
    await project.wait('drained');
    assert.equal(service.status('A'), 'placed');
  });

  inShop('makes a dead letter of an order that cannot be charged', Infinity, async ({project, topic, attempted, serve}) => {
    serve();
    await publish(topic, placed('A'));
    for (let attempt = 1; attempt <= 5; attempt++) {
      await attempted(attempt);
      await project.wait('idle');
      await project.advance('10m');
    }
    await project.wait('drained', {subscriptions: ['billing']});
    assert.equal((await project.published('dead')).length, 1);
  });

  inShop('charges a duplicate once', 0, async ({project, topic, charges, serve}) => {
    const fault = await project.fault({effect: 'duplicate', subscription: 'billing'});
    serve();
    await publish(topic, placed('A'), placed('B'));
    await project.wait('drained');
    assert.equal(await fault.hits(), 2);
    assert.deepEqual(charges.sort(), ['A', 'B']);
  });

  inShop('does not let a late event undo a newer one', 0, async ({project, topic, service, serve}) => {
    const fault = await project.fault({effect: 'reorder'});
    await publish(topic, placed('A'), shipped('A')); // Only messages that wait together can be reordered.
    serve();
    await project.wait('drained');
    assert.equal(await fault.hits(), 1);
    assert.equal(service.status('A'), 'shipped');
  });

  inShop('charges a retried publish once', 0, async ({project, topic, charges, serve}) => {
    await project.fault({effect: 'publish_lost_reply', topic: 'orders', times: 1});
    serve();
    await publish(topic, placed('A'));
    await project.wait('drained');
    assert.equal((await project.published('orders')).length, 2);
    assert.deepEqual(charges, ['A']);
  });

  inShop('loses no order in an outage', 0, async ({project, topic, charges, serve}) => {
    const publishing = await project.fault({effect: 'outage', times: 2});
    await publish(topic, placed('A'));
    const receiving = await project.fault({effect: 'outage', subscription: 'billing', times: 2});
    serve();
    await project.wait('drained');
    assert.equal((await publishing.hits()) + (await receiving.hits()), 4);
    assert.deepEqual(charges, ['A']);
  });
});
