resource "pubsub_topic" "orders" {
  name = "orders"
}

resource "pubsub_subscription" "worker" {
  name                       = "worker"
  topic                      = pubsub_topic.orders.id
  ack_deadline_seconds       = 20
  message_retention_duration = "1d"
}
