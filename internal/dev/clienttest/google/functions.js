// Runs functions of both generations on the Functions Framework, and prints what each gets.
// The argument is the emulator's program. The framework comes from NODE_PATH.
const {execFile} = require('node:child_process');
const {once} = require('node:events');
const {promisify} = require('node:util');
const {Storage} = require('@google-cloud/storage');

const framework = `${process.env.NODE_PATH}/@google-cloud/functions-framework/build/src`;
const {getServer} = require(`${framework}/server`);

/** @param {...string} args */
const emulator = (...args) => promisify(execFile)(process.argv[2], args);

/** @param {string} data */
const decode = (data) => Buffer.from(data, 'base64').toString();

/** @type {[name: string, signatureType: string, handler: (first: any, second: any) => void][]} */
const functions = [
  ['first', 'event', (data, context) => console.log('first:', context.eventType, context.resource.name, decode(data.data))],
  ['old-files', 'event', (data, context) => console.log('old-files:', context.eventType, context.resource.name, data.name)],
  ['second', 'cloudevent', (event) => console.log('second:', event.type, event.source, decode(event.data.message.data))],
  ['files', 'cloudevent', (event) => console.log('files:', event.type, event.subject, event.data.name)],
  ['api', 'http', (request, response) => {
    if (request.path === '/events') console.log('api:', request.path, request.get('ce-source'), decode(request.body.message.data));
    response.end();
  }],
];

async function main() {
  for (const [name, signatureType, handler] of functions) {
    const server = getServer(handler, {signatureType, ignoredRoutes: null}).listen(0, '127.0.0.1').unref();
    await once(server, 'listening');
    await emulator('map', name, `http://127.0.0.1:${server.address().port}`);
  }
  await emulator('publish', 'orders', 'hello');
  await emulator('job', 'run', 'tick');
  await new Storage({projectId: 'shop'}).bucket('shop-inbox').file('a.txt').save('one');
  await emulator('wait', '--until=idle');
  process.exit(0);
}

main();
