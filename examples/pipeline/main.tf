# A shop's orders arrive as CSV files. A function publishes each line, a service books it, and a
# table holds the ledger. Every night a job has the service close the day.

terraform {
  required_providers {
    google  = { source = "hashicorp/google", version = ">= 5.42" }
    archive = { source = "hashicorp/archive" }
  }
}

provider "google" {
  project = "shop"
  region  = "europe-west1"
}

data "google_project" "this" {}

data "google_storage_project_service_account" "this" {}

locals {
  pubsub_agent = "serviceAccount:service-${data.google_project.this.number}@gcp-sa-pubsub.iam.gserviceaccount.com"
}

resource "google_service_account" "caller" {
  account_id = "pipeline-caller"
}

resource "google_pubsub_topic" "this" {
  for_each = toset(["orders", "ledger", "rejected"])
  name     = each.key
}
