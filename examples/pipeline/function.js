// The function import-orders publishes each line of an uploaded file as an order.
const functions = require('@google-cloud/functions-framework');
const {PubSub} = require('@google-cloud/pubsub');
const {Storage} = require('@google-cloud/storage');

const pubsub = new PubSub({projectId: 'shop'});
const orders = pubsub.topic('orders');
const storage = new Storage({projectId: 'shop'});

/** @param {functions.CloudEvent<{bucket: string, name: string}>} event */
async function importOrders({data: file}) {
  if (!file) throw new Error('the event names no file');
  const [content] = await storage.bucket(file.bucket).file(file.name).download();
  const lines = content.toString().trim().split(/\r?\n/).slice(1);
  await Promise.all(lines.map((line) => {
    const [id, cents] = line.split(',');
    return orders.publishMessage({json: {id, cents: Number(cents)}});
  }));
}

functions.cloudEvent('importOrders', importOrders);
