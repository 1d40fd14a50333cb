// Calls the emulator's native API.
'use strict';

/** @typedef {(method: string, path: string, body?: object) => Promise<any>} Call */

/**
 * @param {string} url the emulator's
 * @returns {Call} a function that throws the emulator's own message for an error
 */
function caller(url) {
  const credential = process.env.PUBSUB_EMULATOR_CREDENTIAL;
  const headers = credential ? {authorization: `Basic ${Buffer.from(credential).toString('base64')}`} : undefined;
  return async (method, path, body) => {
    const response = await fetch(url + path, {method, headers, body: body && JSON.stringify(body)}).catch(cause => {
      throw new Error(`the emulator at ${url} cannot be reached`, {cause});
    });
    const reply = /** @type {any} */ (await response.json());
    if (!response.ok) throw new Error(reply.error.message);
    return reply;
  };
}

module.exports = {caller};
