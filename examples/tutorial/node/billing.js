const {PubSub} = require('@google-cloud/pubsub');

/**
 * Connects to a project, and charges each order that arrives.
 * @param {string} projectId
 * @param {(order: string) => void} charge throws if the payment fails
 */
exports.startBilling = (projectId, charge) => {
  const pubsub = new PubSub({projectId});
  const subscription = pubsub.subscription('billing').on('message', message => {
    try {
      charge(message.data.toString());
      message.ack();
    } catch {
      message.nack();
    }
  });
  return {
    /** @param {string} order */
    place: order => pubsub.topic('orders').publishMessage({data: Buffer.from(order)}),
    stop: () => subscription.close().then(() => pubsub.close()),
  };
};
