resource "google_storage_bucket" "uploads" {
  name          = "shop-uploads"
  location      = "europe-west1"
  force_destroy = true
}

# Eventarc has the bucket publish to a topic of its own.
resource "google_project_iam_member" "storage_publishes" {
  project = data.google_project.this.project_id
  role    = "roles/pubsub.publisher"
  member  = "serviceAccount:${data.google_storage_project_service_account.this.email_address}"
}

resource "google_storage_bucket" "code" {
  name     = "shop-code"
  location = "europe-west1"
}

data "archive_file" "function" {
  type        = "zip"
  output_path = "${path.module}/function.zip"

  dynamic "source" {
    for_each = ["function.js", "package.json"]
    content {
      filename = source.value
      content  = file("${path.module}/${source.value}")
    }
  }
}

resource "google_storage_bucket_object" "function" {
  bucket = google_storage_bucket.code.name
  name   = "function-${data.archive_file.function.output_md5}.zip"
  source = data.archive_file.function.output_path
}

resource "google_cloudfunctions2_function" "import" {
  name     = "import-orders"
  location = "europe-west1"

  build_config {
    runtime     = "nodejs22"
    entry_point = "importOrders"
    source {
      storage_source {
        bucket = google_storage_bucket.code.name
        object = google_storage_bucket_object.function.name
      }
    }
  }

  event_trigger {
    event_type            = "google.cloud.storage.object.v1.finalized"
    retry_policy          = "RETRY_POLICY_RETRY"
    service_account_email = google_service_account.caller.email
    event_filters {
      attribute = "bucket"
      value     = google_storage_bucket.uploads.name
    }
  }

  depends_on = [google_project_iam_member.storage_publishes]
}
