resource "google_bigquery_dataset" "sales" {
  dataset_id = "sales"
}

resource "google_bigquery_table" "this" {
  for_each = {
    ledger   = [{ name = "entry", type = "STRING" }, { name = "cents", type = "INTEGER" }]
    rejected = [{ name = "data", type = "STRING" }]
  }
  dataset_id = google_bigquery_dataset.sales.dataset_id
  table_id   = each.key
  schema     = jsonencode(each.value)
}

resource "google_project_iam_member" "pubsub_writes" {
  project = data.google_project.this.project_id
  role    = "roles/bigquery.dataEditor"
  member  = local.pubsub_agent
}

resource "google_pubsub_subscription" "rows" {
  for_each = google_bigquery_table.this
  name     = "${each.key}-rows"
  topic    = google_pubsub_topic.this[each.key].id

  bigquery_config {
    table            = "${each.value.project}.${each.value.dataset_id}.${each.value.table_id}"
    use_table_schema = each.key == "ledger"
  }

  depends_on = [google_project_iam_member.pubsub_writes]
}
