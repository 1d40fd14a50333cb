resource "pubsub_topic" "failed_orders" {
  name = "failed-orders"
}

resource "pubsub_subscription" "billing" {
  name                  = "billing"
  topic                 = pubsub_topic.orders.id
  retry                 = { minimum_backoff = "10s", maximum_backoff = "1m" }
  max_delivery_attempts = 5
  dead_letter_topic     = pubsub_topic.failed_orders.id
}

# Without a subscription on the dead-letter topic, nothing receives the dead letters.
resource "pubsub_subscription" "triage" {
  name  = "triage"
  topic = pubsub_topic.failed_orders.id
}
