const {expect, jest: mocks, test} = require('@jest/globals');
const {startEmulator} = require('pubsub-emulator');
const {startBilling} = require('./billing');

test('an order is charged', async () => {
  const emulator = await startEmulator();
  await emulator.withProject({from: 'local'}, async project => {
    const charge = mocks.fn();
    const billing = startBilling(project.id, charge);
    project.beforeReset(billing.stop);
    await billing.place('order-1');
    await project.wait('drained');
    expect(charge).toHaveBeenCalledWith('order-1');
  });
});
