// The service books enters each order in the ledger, and each night the day's total.
const {createServer} = require('node:http');
const {json} = require('node:stream/consumers');
const {PubSub} = require('@google-cloud/pubsub');
const {OAuth2Client} = require('google-auth-library');

const ledger = new PubSub({projectId: 'shop'}).topic('ledger');

// This address is all that differs between the emulator and production.
const certificates = process.env.CERTIFICATES_URL ?? 'https://www.googleapis.com/oauth2/v1/certs';
const verifier = new OAuth2Client({endpoints: {oauth2FederatedSignonPemCertsUrl: certificates}});

let total = 0;

/**
 * @param {import('node:http').IncomingMessage} request
 * @returns {Promise<void>}
 */
async function handle(request) {
  const idToken = request.headers.authorization?.replace('Bearer ', '') ?? '';
  await verifier.verifyIdToken({idToken, audience: 'books'});
  if (request.url === '/close') {
    await ledger.publishMessage({json: {entry: 'total', cents: total}});
    total = 0;
    return;
  }
  const push = /** @type {{message: {data: string}}} */ (await json(request));
  const order = JSON.parse(Buffer.from(push.message.data, 'base64').toString());
  if (!(order.cents > 0)) throw new Error(`order ${order.id} has no amount`);
  await ledger.publishMessage({json: {entry: order.id, cents: order.cents}});
  total += order.cents;
}

const server = createServer((request, response) => {
  handle(request).then(() => response.writeHead(204).end(), (error) => response.writeHead(500).end(error.message));
});

if (require.main === module) server.listen(Number(process.env.PORT ?? 8080), process.env.HOST);

module.exports = {server};
