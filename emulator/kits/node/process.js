// Runs an emulator that lives no longer than this process.
'use strict';

const {spawn} = require('node:child_process');
const {once} = require('node:events');
const {createInterface} = require('node:readline');
const {text} = require('node:stream/consumers');
const {binary} = require('./program');

/**
 * @param {string[]} args more flags for "serve"
 * @returns {Promise<{address: string, stop: () => Promise<void>}>}
 */
async function serve(args) {
  if (args.some(arg => arg.startsWith('--credential'))) {
    throw new Error('set PUBSUB_EMULATOR_CREDENTIAL instead of --credential, so that the kit can send it');
  }
  const flags = ['--ephemeral', '--attached', '--host-port=127.0.0.1:0', ...args];
  const child = spawn(binary(), ['serve', ...flags], {env: {PUBSUB_EMULATOR_LOG_LEVEL: 'error', ...process.env}});
  await once(child, 'spawn');
  const ended = once(child, 'exit');

  const lines = createInterface(child.stdout);
  const [readyLine] = await Promise.race([once(lines, 'line'), once(lines, 'close')]);
  if (!readyLine) throw new Error(`the emulator did not start: ${await text(child.stderr)}`);
  child.stderr.on('data', chunk => process.stderr.write(chunk));

  // A test that forgets to stop the emulator must still end.
  for (const handle of [child, ...child.stdio]) /** @type {any} */ (handle).unref();
  const stop = async () => {
    child.ref();
    child.stdin.destroy();
    await ended;
  };
  return {address: readyLine.split(' ').at(-1), stop};
}

module.exports = {serve};
