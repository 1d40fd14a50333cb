resource "pubsub_subscription" "warehouse" {
  name     = "warehouse"
  topic    = pubsub_topic.orders.id
  bigquery = { table = "local.shop.orders", write_metadata = true }
}
