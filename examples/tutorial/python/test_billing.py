from contextlib import closing
from queue import Queue

from billing import Billing


class Bank:
    """Declines its first few charges."""

    def __init__(self, declines):
        self.declines = declines
        self.attempts = Queue()

    def charge(self, order):
        self.attempts.put(order)
        self.declines -= 1
        if self.declines >= 0:
            raise RuntimeError("declined")


def test_a_declined_charge_is_retried_after_10_minutes(pubsub_project):
    bank = Bank(declines=1)
    with closing(Billing(pubsub_project.id, bank.charge)) as billing:
        billing.place("order-1")
        bank.attempts.get(timeout=30)
        pubsub_project.wait("idle")  # The emulator has the nack.
        pubsub_project.advance("10m")
        pubsub_project.wait("drained")  # The second attempt was acked.
    assert pubsub_project.published("failed-orders") == []


def test_an_order_that_fails_three_times_becomes_a_dead_letter(pubsub_project):
    bank = Bank(declines=3)
    with closing(Billing(pubsub_project.id, bank.charge)) as billing:
        billing.place("order-1")
        for _ in range(3):
            bank.attempts.get(timeout=30)
            pubsub_project.wait("idle")
            pubsub_project.advance("10m")
    assert [letter.data for letter in pubsub_project.published("failed-orders")] == [b"order-1"]
