import {startEmulator} from 'pubsub-emulator';
import {expect, test, vi} from 'vitest';
import {startBilling} from './billing.js';

const emulator = await startEmulator();

test('an order is charged', () =>
  emulator.withProject({from: 'local'}, async project => {
    const charge = vi.fn();
    const billing = startBilling(project.id, charge);
    project.beforeReset(billing.stop);
    await billing.place('order-1');
    await project.wait('drained');
    expect(charge).toHaveBeenCalledWith('order-1');
  }));
