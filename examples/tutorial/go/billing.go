// Command billing places an order, and charges it.
package main

import (
	"context"
	"fmt"
	"log"

	"cloud.google.com/go/pubsub/v2"
)

func place(ctx context.Context, client *pubsub.Client, order string) error {
	publisher := client.Publisher("orders")
	defer publisher.Stop()
	_, err := publisher.Publish(ctx, &pubsub.Message{Data: []byte(order)}).Get(ctx)
	return err
}

// bill charges each order that arrives, until ctx ends.
func bill(ctx context.Context, client *pubsub.Client, charge func(order string) error) error {
	return client.Subscriber("billing").Receive(ctx, func(_ context.Context, message *pubsub.Message) {
		if charge(string(message.Data)) != nil {
			message.Nack()
			return
		}
		message.Ack()
	})
}

func run() error {
	ctx, stop := context.WithCancel(context.Background())
	defer stop()
	client, err := pubsub.NewClient(ctx, "local")
	if err != nil {
		return err
	}
	if err := place(ctx, client, "order-1"); err != nil {
		return err
	}
	return bill(ctx, client, func(order string) error {
		fmt.Println("charged", order)
		stop()
		return nil
	})
}

func main() {
	if err := run(); err != nil {
		log.Fatal(err)
	}
}
