resource "pubsub_subscription" "ledger" {
  name                    = "ledger"
  topic                   = pubsub_topic.orders.id
  enable_message_ordering = true
}
