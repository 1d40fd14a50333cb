# The service's production configuration. The tests apply it to the emulator as it is.

terraform {
  required_providers {
    google = { source = "hashicorp/google", version = ">= 5.42" }
  }
}

provider "google" {
  project = "shop"
}

data "google_project" "this" {}

resource "google_pubsub_topic" "orders" {
  name = "orders"
}

resource "google_pubsub_topic" "dead" {
  name = "dead"
}

resource "google_pubsub_subscription" "billing" {
  name  = "billing"
  topic = google_pubsub_topic.orders.id

  retry_policy {
    minimum_backoff = "600s"
    maximum_backoff = "600s"
  }

  dead_letter_policy {
    dead_letter_topic     = google_pubsub_topic.dead.id
    max_delivery_attempts = 5
  }
}

resource "google_pubsub_subscription" "triage" {
  name  = "triage"
  topic = google_pubsub_topic.dead.id
}

locals {
  pubsub_agent = "serviceAccount:service-${data.google_project.this.number}@gcp-sa-pubsub.iam.gserviceaccount.com"
}

resource "google_pubsub_topic_iam_member" "dead" {
  topic  = google_pubsub_topic.dead.id
  role   = "roles/pubsub.publisher"
  member = local.pubsub_agent
}

resource "google_pubsub_subscription_iam_member" "billing" {
  subscription = google_pubsub_subscription.billing.id
  role         = "roles/pubsub.subscriber"
  member       = local.pubsub_agent
}
