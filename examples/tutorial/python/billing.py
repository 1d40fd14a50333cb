from collections.abc import Callable

from google.cloud import pubsub_v1


class Billing:
    """Connects to a project, and charges each order that arrives. charge raises if the payment fails."""

    def __init__(self, project: str, charge: Callable[[str], None]) -> None:
        self._project = project
        self._charge = charge
        self._publisher = pubsub_v1.PublisherClient()
        self._stream = pubsub_v1.SubscriberClient().subscribe(
            f"projects/{project}/subscriptions/billing", self._handle, await_callbacks_on_shutdown=True
        )

    def _handle(self, message: pubsub_v1.subscriber.message.Message) -> None:
        try:
            self._charge(message.data.decode())
            message.ack()
        except Exception:
            message.nack()

    def place(self, order: str) -> None:
        self._publisher.publish(f"projects/{self._project}/topics/orders", order.encode()).result()

    def close(self) -> None:
        self._stream.cancel()
        self._stream.result()
