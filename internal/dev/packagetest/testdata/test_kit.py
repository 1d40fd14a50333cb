import base64
import json
import os
from datetime import timedelta
from urllib.request import Request, urlopen

import pytest
from pubsub_emulator import EmulatorError, start_emulator


def call(method, path, body):
    url = f"{os.environ['PUBSUB_ENDPOINT']}/v1/domains/default/projects/{path}"
    urlopen(Request(url, json.dumps(body).encode(), method=method)).close()


def publish(project, *texts):
    call("POST", f"{project.id}/topics/orders/publish", {"messages": [{"data": base64.b64encode(text).decode()} for text in texts]})


@pytest.fixture
def shop(pubsub_project):
    call("PUT", f"{pubsub_project.id}/topics/orders", {})
    call("PUT", f"{pubsub_project.id}/subscriptions/worker", {"subscription": {"topic": "orders"}})
    return pubsub_project


def test_a_failure_shows_what_is_left(shop):
    publish(shop, b"lost order")
    shop.wait("drained", "worker", timeout=timedelta(0))


def test_a_copy_has_its_own_clock_faults_and_messages(pubsub_emulator, shop):
    copy = pubsub_emulator.new_project(shop.id)
    copy.advance(timedelta(days=1))
    assert round((copy.now() - shop.now()) / timedelta(hours=1)) == 24
    fault = copy.fault("latency", delay=timedelta(milliseconds=1), topic="orders")
    texts = [str(number).encode() for number in range(250)]
    publish(copy, *texts)
    assert fault.hits() == 1
    fault.remove()
    assert [message.data for message in copy.published("orders")] == texts
    assert shop.published("orders") == []
    copy.map("api", "http://127.0.0.1:9")
    with pytest.raises(EmulatorError, match="to must be a URL"):
        copy.map("api", "8080")


def test_published_refuses_to_leave_messages_out(pubsub_project):
    call("PUT", f"{pubsub_project.id}/topics/orders", {})
    for _ in range(5):
        publish(pubsub_project, *[bytes(1_000_000)] * 5)
    pubsub_project.advance("8d")
    with pytest.raises(EmulatorError, match="25 of the messages of topic orders are no longer kept"):
        pubsub_project.published("orders")


def test_an_emulator_that_was_joined_keeps_running(pubsub_emulator, pubsub_project, monkeypatch):
    with start_emulator() as joined:
        assert joined.url == pubsub_emulator.url
    pubsub_project.now()
    monkeypatch.setenv("PUBSUB_EMULATOR_CREDENTIAL", "id:s3cr3t")
    with start_emulator(["--lenient"]) as own:
        project = own.new_project()
        project.advance("1s")
    with pytest.raises(EmulatorError, match="cannot be reached"):
        project.now()


def test_an_error_names_its_cause(pubsub_emulator, tmp_path, capfd):
    with pytest.raises(EmulatorError, match="did not start"):
        start_emulator(["--no-such-flag"])
    assert "unknown flag --no-such-flag" in capfd.readouterr().err
    (tmp_path / "main.tf").write_text('variable "region" {}')
    with pytest.raises(EmulatorError, match='"region" is not set'):
        pubsub_emulator.apply(tmp_path)
    pubsub_emulator.apply(tmp_path, "-var=region=eu")
