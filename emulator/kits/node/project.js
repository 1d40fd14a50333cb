'use strict';

const {randomBytes} = require('node:crypto');

/**
 * @typedef {object} Message
 * @property {string} id
 * @property {Buffer} data
 * @property {Record<string, string>} attributes
 * @property {string} tag
 * @property {string} orderingKey
 * @property {Date} publishTime
 */

/**
 * @typedef {object} Fault Makes the emulator misbehave.
 * @property {'publish_error' | 'publish_lost_reply' | 'outage' | 'latency' | 'duplicate' | 'reorder' | 'lost_ack'
 *   | 'stream_reset' | 'stream_stall' | 'delivery_error'} effect
 * @property {string} [topic] narrows it down from the whole project
 * @property {string} [subscription] narrows it down from the whole project
 * @property {number} [times] the most that it fires
 * @property {number} [probability] its chance on each occasion
 * @property {number} [seed]
 * @property {{tag?: string, sql?: string, attributes?: string}} [filter] one expression, as a subscription has
 * @property {string} [code] a gRPC status name, UNAVAILABLE by default
 * @property {string} [delay] for latency, such as "200ms"
 */

/**
 * @typedef {object} ActiveFault
 * @property {() => Promise<number>} hits returns how often the fault has fired
 * @property {() => Promise<void>} remove ends the fault
 */

/** @returns {string} */
const uniqueSuffix = () => randomBytes(8).toString('hex');

/**
 * @param {any} shown a message as the API shows it
 * @returns {Message}
 */
const readMessage = shown => ({
  id: shown.messageId,
  data: Buffer.from(shown.data, 'base64'),
  attributes: shown.attributes,
  tag: shown.tag ?? '',
  orderingKey: shown.orderingKey ?? '',
  publishTime: new Date(shown.publishTime),
});

/** A project that belongs to one test. Its clock and its faults touch no other. */
class Project {
  /** The project's id, for a client. */
  id = `test-${uniqueSuffix()}`;
  /**
   * For a copy, the name of each bucket's own copy. Buckets' names are global.
   * @type {Record<string, string>}
   */
  buckets = {};
  #path = `/v1/domains/default/projects/${this.id}`;
  /** @type {Array<() => unknown>} */
  #cleanUps = [];
  #call;

  /**
   * @param {import('./api').Call} call
   * @param {string} hostPort
   */
  constructor(call, hostPort) {
    this.#call = call;
    /** The emulator's address, for a client. */
    this.hostPort = hostPort;
  }

  /** @returns {Promise<Date>} the time on the project's clock */
  async now() {
    const clock = await this.#call('GET', `/emulator/clock?project=${this.id}`);
    return new Date(clock.now);
  }

  /**
   * Moves the project's clock forward, and returns once all that fell due is done.
   * @param {string} by such as "10m" or "1d"
   * @param {{endLeases?: boolean}} [options] endLeases also ends the leases that open streams hold, as if their handlers had hung
   * @returns {Promise<void>}
   */
  async advance(by, options) {
    await this.#call('POST', '/emulator/clock/advance', {...options, by, project: this.id});
  }

  /**
   * Returns once nothing is unprocessed ("drained"), or nothing is leased or due ("idle").
   * After the timeout it throws, and says what is left.
   * @param {'drained' | 'idle'} [until]
   * @param {{subscriptions?: string[], timeout?: string}} [options] by default all subscriptions, and "30s"
   * @returns {Promise<void>}
   */
  async wait(until = 'drained', options) {
    await this.#call('POST', `${this.#path}/wait`, {timeout: '30s', ...options, until});
  }

  /**
   * Returns, in order, all that a topic has stored, acked or not. That includes dead letters.
   * @param {string} topic
   * @returns {Promise<Message[]>}
   */
  async published(topic) {
    const messages = [];
    let pageToken = '';
    do {
      const page = await this.#call('GET', `${this.#path}/messages?${new URLSearchParams({topic, pageToken, complete: 'true'})}`);
      for (const found of page.messages) messages.push(readMessage(found.message));
      pageToken = page.nextPageToken;
    } while (pageToken);
    return messages.reverse();
  }

  /**
   * Puts a fault in force until it is removed or the project is reset.
   * @param {Fault} fault
   * @returns {Promise<ActiveFault>}
   */
  async fault(fault) {
    const path = `${this.#path}/faults/fault-${uniqueSuffix()}`;
    await this.#call('PUT', path, {fault});
    return {
      hits: async () => (await this.#call('GET', path)).hitCount,
      remove: async () => void (await this.#call('DELETE', path)),
    };
  }

  /**
   * Sends to a URL what is bound for a service, a function or a URL prefix.
   * @param {string} from
   * @param {string} to
   * @returns {Promise<void>}
   */
  async map(from, to) {
    await this.#call('POST', `${this.#path}/mappings`, {from, to});
  }

  /** @returns {Promise<string>} what is left in the subscriptions, with the traces of those messages */
  async report() {
    const report = await this.#call('GET', `${this.#path}/report`);
    return report.text;
  }

  /**
   * Has a function run before the reset, to close a client whose subscription is about to go. The latest runs first.
   * @param {() => unknown} cleanUp
   * @returns {void}
   */
  beforeReset(cleanUp) {
    this.#cleanUps.unshift(cleanUp);
  }

  /**
   * Deletes the project's resources, messages and faults.
   * @returns {Promise<void>}
   */
  async reset() {
    try {
      for (const cleanUp of this.#cleanUps.splice(0)) await cleanUp();
    } finally {
      await this.#call('POST', '/emulator/reset', {project: this.id});
    }
  }
}

exports.Project = Project;
