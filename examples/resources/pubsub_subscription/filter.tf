resource "pubsub_subscription" "europe" {
  name   = "europe"
  topic  = pubsub_topic.orders.id
  filter = { attributes = "attributes.region = \"eu\"" }
}
