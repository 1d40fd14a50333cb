#!/usr/bin/env node
// Runs the emulator's binary as if it were this process.
'use strict';

const {spawn} = require('node:child_process');
const {once} = require('node:events');
const {constants} = require('node:os');
const {binary} = require('./program');

/** @returns {Promise<number>} the exit code, with a signal counted as a shell does */
async function main() {
  const child = spawn(binary(), process.argv.slice(2), {stdio: 'inherit'});
  process.on('SIGTERM', () => child.kill('SIGTERM'));
  process.on('SIGHUP', () => child.kill('SIGHUP'));
  // A terminal interrupts the child itself, and a second interrupt would end it without its clean-up.
  process.on('SIGINT', () => process.stdin.isTTY || child.kill('SIGINT'));
  const [code, signal] = /** @type {[number | null, NodeJS.Signals]} */ (await once(child, 'exit'));
  return code ?? 128 + constants.signals[signal];
}

main().then(process.exit, error => {
  console.error(`pubsub-emulator: ${error.message}`);
  process.exit(1);
});
