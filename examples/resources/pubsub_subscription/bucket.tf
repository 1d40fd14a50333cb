resource "pubsub_bucket" "archive" {
  name          = "archive"
  force_destroy = true # lets terraform destroy delete the files
}

resource "pubsub_subscription" "archive" {
  name  = "archive"
  topic = pubsub_topic.orders.id

  object_storage = {
    bucket             = pubsub_bucket.archive.name
    file_prefix        = "orders/"
    file_suffix        = ".log"
    max_batch_duration = "1m"
  }
}
