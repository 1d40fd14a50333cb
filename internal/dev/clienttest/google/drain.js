// The benchmark's subscribers, with the library's defaults. PUBSUB_EMULATOR_HOST names the emulator.
// Usage: node drain.js MESSAGES SUBSCRIPTION...
const { PubSub } = require("@google-cloud/pubsub");

/**
 * Resolves once a new client has acked a number of messages.
 * @param {string} name
 * @param {number} count
 */
async function drain(name, count) {
  const pubsub = new PubSub({ projectId: "local" });
  const subscription = pubsub.subscription(name);
  const seen = new Set();
  await new Promise((resolve, reject) => {
    subscription.on("error", reject);
    subscription.on("message", (message) => {
      message.ack();
      seen.add(message.id);
      if (seen.size === count) resolve(undefined);
    });
  });
  await subscription.close();
  await pubsub.close();
}

const [count, ...names] = process.argv.slice(2);
void Promise.all(names.map((name) => drain(name, Number(count))));
