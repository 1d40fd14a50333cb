terraform {
  required_providers {
    pubsub = { source = "registry.terraform.io/terraformproviderpubsub/pubsub" }
  }
}

resource "pubsub_topic" "orders" {
  name = "orders"
}

resource "pubsub_topic" "failed_orders" {
  name = "failed-orders"
}

# A failed order comes back after 10 minutes. After three attempts it moves to failed-orders.
resource "pubsub_subscription" "billing" {
  name                  = "billing"
  topic                 = pubsub_topic.orders.id
  retry                 = { minimum_backoff = "10m", maximum_backoff = "10m" }
  max_delivery_attempts = 3
  dead_letter_topic     = pubsub_topic.failed_orders.id
}
