resource "google_cloud_run_v2_service" "books" {
  name     = "books"
  location = "europe-west1"

  template {
    containers {
      image = "europe-west1-docker.pkg.dev/shop/apps/books"
    }
  }
}

resource "google_pubsub_subscription" "orders" {
  name  = "orders-to-books"
  topic = google_pubsub_topic.this["orders"].id

  push_config {
    push_endpoint = "${google_cloud_run_v2_service.books.uri}/orders"
    oidc_token {
      service_account_email = google_service_account.caller.email
      audience              = "books"
    }
  }

  retry_policy {
    minimum_backoff = "10s"
  }

  dead_letter_policy {
    dead_letter_topic     = google_pubsub_topic.this["rejected"].id
    max_delivery_attempts = 5
  }
}

resource "google_pubsub_topic_iam_member" "dead_letters" {
  topic  = google_pubsub_topic.this["rejected"].id
  role   = "roles/pubsub.publisher"
  member = local.pubsub_agent
}

resource "google_pubsub_subscription_iam_member" "dead_letters" {
  subscription = google_pubsub_subscription.orders.id
  role         = "roles/pubsub.subscriber"
  member       = local.pubsub_agent
}

resource "google_cloud_scheduler_job" "close" {
  name      = "close-day"
  schedule  = "0 2 * * *"
  time_zone = "Asia/Seoul"

  http_target {
    uri = "${google_cloud_run_v2_service.books.uri}/close"
    oidc_token {
      service_account_email = google_service_account.caller.email
      audience              = "books"
    }
  }
}
