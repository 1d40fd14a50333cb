"""Drives Google's Python clients for Storage and BigQuery against the emulator that the environment names."""

import base64
import json
import os
import unittest
import urllib.request
from datetime import date, datetime, time, timezone
from decimal import Decimal

from dateutil.relativedelta import relativedelta
from google.api_core import exceptions
from google.auth.credentials import AnonymousCredentials
from google.cloud import bigquery, storage

PROJECT = "shop"


def call(method, path, body):
    url = os.environ["BIGQUERY_EMULATOR_HOST"] + path
    request = urllib.request.Request(url, json.dumps(body).encode(), {"Content-Type": "application/json"}, method=method)
    urllib.request.urlopen(request).close()


class Storage(unittest.TestCase):
    def test_objects_are_listed_and_changed_in_batches(self):
        client = storage.Client(PROJECT, AnonymousCredentials())
        bucket = client.create_bucket("files")
        for name in ["a b", "in/1", "in/2"]:
            bucket.blob(name).upload_from_string(name)
        self.assertEqual(bucket.blob("a b").download_as_text(), "a b")
        listed = client.list_blobs(bucket, delimiter="/", page_size=1)
        self.assertEqual(([blob.name for blob in listed], listed.prefixes), (["a b"], {"in/"}))

        patched = bucket.blob("in/2")
        patched.metadata = {"city": "서울"}
        with client.batch():
            bucket.delete_blobs(["a b", "in/1"])
            patched.patch()
        self.assertEqual((patched.size, patched.metadata), (4, {"city": "서울"}))
        with self.assertRaises(exceptions.NotFound), client.batch():
            bucket.delete_blobs(["a b", "in/2"])
        self.assertEqual(list(client.list_blobs(bucket)), [])


class BigQuery(unittest.TestCase):
    def test_exported_rows_have_python_types(self):
        client = bigquery.Client(PROJECT, AnonymousCredentials())
        dataset = client.create_dataset("sales")
        column = bigquery.SchemaField
        line = [column("price", "NUMERIC", precision=5, scale=2), column("note", "JSON"), column("due", "DATE")]
        table = client.create_table(bigquery.Table("shop.sales.orders", [
            column("at", "TIMESTAMP"), column("local", "DATETIME"), column("clock", "TIME"), column("span", "INTERVAL"),
            column("total", "BIGNUMERIC"), column("raw", "BYTES"), column("code", "STRING", max_length=3),
            column("paid", "BOOL", default_value_expression="FALSE"), column("lines", "RECORD", "REPEATED", fields=line),
        ]))
        row = rb"""{"at": "2030-01-02T03:04:05.000006Z", "local": "2030-01-02 03:04:05", "clock": "03:04:05.5",
            "span": "1-2 3 4:5:6", "total": "98765432109876543210.5", "raw": "/w==", "code": "007",
            "lines": [{"price": 1.005, "note": "{\"gift\": true}", "due": 1}]}"""
        topic = "projects/shop/topics/orders"
        config = {"table": "shop.sales.orders", "useTableSchema": True}
        call("PUT", f"/v1/{topic}", {})
        call("PUT", "/v1/projects/shop/subscriptions/rows", {"topic": topic, "bigqueryConfig": config})
        call("POST", f"/v1/{topic}:publish", {"messages": [{"data": base64.b64encode(row).decode()}]})
        call("POST", "/emulator/clock/advance", {"by": "1s"})
        self.assertEqual([dict(row) for row in client.list_rows(client.get_table(table))], [{
            "at": datetime(2030, 1, 2, 3, 4, 5, 6, timezone.utc), "local": datetime(2030, 1, 2, 3, 4, 5), "clock": time(3, 4, 5, 500000),
            "span": relativedelta(years=1, months=2, days=3, hours=4, minutes=5, seconds=6),
            "total": Decimal("98765432109876543210.5"), "raw": b"\xff", "code": "007", "paid": False,
            "lines": [{"price": Decimal("1.01"), "note": {"gift": True}, "due": date(1970, 1, 2)}],
        }])
        client.delete_dataset(dataset, delete_contents=True)


unittest.main()
