// Finds and runs the emulator's binary.
'use strict';

const {execFile} = require('node:child_process');
const {promisify} = require('node:util');

/** @returns {string} the binary in this platform's package, unless PUBSUB_EMULATOR_BINARY names another */
function binary() {
  if (process.env.PUBSUB_EMULATOR_BINARY) return process.env.PUBSUB_EMULATOR_BINARY;
  const name = `@pubsub-emulator/${process.platform}-${process.arch}`;
  const file = process.platform === 'win32' ? 'pubsub-emulator.exe' : 'pubsub-emulator';
  try {
    return require.resolve(`${name}/bin/${file}`);
  } catch (cause) {
    const advice = 'Install it, or set PUBSUB_EMULATOR_BINARY. npm leaves it out under --omit=optional.';
    throw new Error(`The package ${name}, which holds the emulator, is missing. ${advice}`, {cause});
  }
}

/**
 * Runs a command. If it fails, the error has all that it said.
 * @param {string} address the emulator's, as a URL or HOST:PORT
 * @param {string[]} args
 * @returns {Promise<string>} its output
 */
async function run(address, ...args) {
  const env = {...process.env, PUBSUB_EMULATOR_HOST: address, PUBSUB_ENDPOINT: ''};
  const {stdout} = await promisify(execFile)(binary(), args, {env, maxBuffer: Infinity});
  return stdout;
}

module.exports = {binary, run};
