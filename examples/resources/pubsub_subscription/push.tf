variable "receiver" {
  description = "The URL of the server that receives the pushes."
  type        = string
  default     = "http://127.0.0.1:9000"
}

resource "pubsub_subscription" "webhook" {
  name  = "webhook"
  topic = pubsub_topic.orders.id

  push = {
    endpoint = "${var.receiver}/hook"
    format   = "google"
    oidc     = { service_account_email = "pusher@example.com" }
  }
}
