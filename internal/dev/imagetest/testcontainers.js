const assert = require("node:assert/strict");
const { once } = require("node:events");
const { test } = require("node:test");
const { PubSub } = require("@google-cloud/pubsub");
const { PubSubEmulatorContainer } = require("@testcontainers/gcloud");

test("a message reaches its subscription", async (t) => {
  const container = await new PubSubEmulatorContainer("pubsub-emulator").start();
  process.env.PUBSUB_EMULATOR_HOST = container.getEmulatorEndpoint();
  const pubsub = new PubSub({ projectId: container.getProjectId() });
  const subscription = pubsub.subscription("worker");
  t.after(async () => {
    await subscription.close();
    await pubsub.close();
    await container.stop();
  });

  const [topic] = await pubsub.createTopic("orders");
  await topic.createSubscription("worker");
  await topic.publishMessage({ data: Buffer.from("order 1") });

  const [message] = await once(subscription, "message");
  message.ack();
  assert.equal(message.data.toString(), "order 1");
});
