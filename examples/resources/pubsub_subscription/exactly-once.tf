resource "pubsub_subscription" "payments" {
  name                         = "payments"
  topic                        = pubsub_topic.orders.id
  enable_exactly_once_delivery = true
  ack_deadline_seconds         = 60
}
