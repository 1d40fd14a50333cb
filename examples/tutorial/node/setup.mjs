import {startEmulator} from 'pubsub-emulator';

// The emulator ends with the test runner. Each test file joins it through the environment.
export default async function setup() {
  const emulator = await startEmulator();
  await emulator.apply('terraform');
  Object.assign(process.env, emulator.env);
}
