const {startBilling} = require('./billing');

const billing = startBilling('local', order => {
  console.log(`charged ${order}`);
  setImmediate(billing.stop);
});
billing.place('order-1');
