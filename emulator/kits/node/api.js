// Calls the emulator's native API.
'use strict';

const {once} = require('node:events');
const {request} = require('node:http');
const {json} = require('node:stream/consumers');

/** @typedef {(method: string, path: string, body?: object) => Promise<any>} Call */

/**
 * It does without fetch, which gives up on a long wait, and keeps a process alive under fake timers.
 * @param {string} url the emulator's
 * @returns {Call} a function that throws the emulator's own message for an error
 */
function caller(url) {
  const auth = process.env.PUBSUB_EMULATOR_CREDENTIAL;
  return async (method, path, body) => {
    const sent = request(url + path, {method, auth, agent: false}).end(body && JSON.stringify(body));
    const [response] = await once(sent, 'response').catch(cause => {
      throw new Error(`the emulator at ${url} cannot be reached`, {cause});
    });
    const reply = /** @type {any} */ (await json(response));
    if (response.statusCode !== 200) throw new Error(reply.error.message);
    return reply;
  };
}

module.exports = {caller};
