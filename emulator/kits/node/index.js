// Gives tests a Pub/Sub emulator, and each of them a project of its own.
'use strict';

const {caller} = require('./api');
const {serve} = require('./process');
const {run} = require('./program');
const {Project} = require('./project');

/** @typedef {import('./project').Fault} Fault */
/** @typedef {import('./project').Message} Message */
/** @typedef {{from?: string}} ProjectOptions With "from", the project is a copy of that one, with none of its messages. */

/** An emulator that startEmulator has started or joined. */
class Emulator {
  #call;
  #stop;

  /**
   * @param {Record<string, string>} env
   * @param {() => Promise<void>} stop
   */
  constructor(env, stop) {
    /** The variables that point Google's clients, and this kit in another process, at the emulator. */
    this.env = env;
    /** The address, as PUBSUB_EMULATOR_HOST takes it. */
    this.hostPort = env.PUBSUB_EMULATOR_HOST;
    /** The base of the HTTP routes, and the console. */
    this.url = env.PUBSUB_ENDPOINT;
    this.#call = caller(this.url);
    this.#stop = stop;
  }

  /**
   * Applies a Terraform folder to the emulator, in a copy that leaves its real state alone.
   * @param {string} folder
   * @param {string[]} args more arguments for Terraform, such as "-var-file=test.tfvars"
   * @returns {Promise<void>}
   */
  async apply(folder, ...args) {
    await run(this.url, 'apply', '--', folder, ...args);
  }

  /**
   * @param {ProjectOptions} [options]
   * @returns {Promise<Project>} a new project, which the caller resets
   */
  async newProject(options = {}) {
    const project = new Project(this.#call, this.hostPort);
    if ('from' in options) {
      const copied = await this.#call('POST', '/emulator/projects/copy', {from: options.from, to: project.id});
      project.buckets = copied.buckets;
    }
    return project;
  }

  /**
   * Runs a test in a new project, and resets it. If the test throws, what is left in the project is printed first.
   * @template Result
   * @param {ProjectOptions} options
   * @param {(project: Project) => Result | Promise<Result>} test
   * @returns {Promise<Result>}
   */
  async withProject(options, test) {
    const project = await this.newProject(options);
    let result;
    try {
      result = await test(project);
    } catch (failure) {
      // No later error may hide the test's own.
      await project.report().then(console.error, console.error);
      await project.reset().catch(console.error);
      throw failure;
    }
    await project.reset();
    return result;
  }

  /**
   * Stops the emulator and deletes its data. One that was joined keeps running.
   * @returns {Promise<void>}
   */
  stop() {
    return this.#stop();
  }
}

/**
 * @param {string} address
 * @returns {Promise<{address: string, stop: () => Promise<void>}>}
 */
async function join(address) {
  await run(address, 'health').catch(cause => {
    throw new Error(`PUBSUB_EMULATOR_HOST is ${address}, where no emulator is ready; start one there, or unset the variable`, {cause});
  });
  return {address, stop: async () => {}};
}

/**
 * Starts a throwaway emulator on a free port, or joins the one that PUBSUB_EMULATOR_HOST names.
 * @param {{args?: string[]}} [options] With args, which are flags of "serve", it always starts its own.
 * @returns {Promise<Emulator>}
 */
async function startEmulator({args} = {}) {
  const running = process.env.PUBSUB_EMULATOR_HOST;
  const {address, stop} = running && !args ? await join(running) : await serve(args ?? []);
  const env = JSON.parse(await run(address, 'env', '--json'));
  return new Emulator(env, stop);
}

exports.startEmulator = startEmulator;
exports.Emulator = Emulator;
exports.Project = Project;
