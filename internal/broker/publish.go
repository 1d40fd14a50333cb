package broker

import (
	"context"

	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/broker/flow"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/spec"
)

// Publish stores messages and returns their ids once they are durable. If the
// topic refuses one, none is stored. The caller applies its protocol's limits
// first, and gives up the slice.
func (c *Client) Publish(ctx context.Context, name spec.Name, messages []spec.Message) ([]string, error) {
	return actOn(ctx, c, call{verbPublish, spec.KindTopic, name}, content{messages: messages}, func() ([]string, error) {
		t, err := c.engine.Topics.Find(name)
		if err != nil {
			return nil, err
		}
		if err := c.engine.Policy.MayPublish(c.caller.Name, t.Settings()); err != nil {
			return nil, err
		}
		if err := c.checkTopic(t); err != nil {
			return nil, err
		}
		remember := c.receiptFor(verbPublish, t.ID)
		if remember != nil {
			unlock := c.idempotency.Lock(ctx, remember.Key)
			if unlock == nil {
				return nil, c.engine.Interruption(ctx)
			}
			defer unlock()
		}
		// A retry is answered before the topic's rules are applied: they may have changed.
		receipt, err := c.recall(remember)
		if err == nil && receipt == nil {
			publication := flow.Publication{Messages: messages, Publisher: c.caller.Name, Replied: c.caller.Replied}
			receipt, err = t.Publish(ctx, publication, remember)
		}
		if err != nil {
			return nil, err
		}
		return t.IDsOf(receipt, len(messages)), nil
	})
}
