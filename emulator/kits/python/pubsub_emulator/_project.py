import base64
import secrets
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any, Literal
from urllib.parse import urlencode

from ._api import Api

Duration = str | timedelta
"""A text such as "10m" or "1d", or a timedelta."""

Effect = Literal[
    "publish_error", "publish_lost_reply", "outage", "latency", "duplicate",
    "reorder", "lost_ack", "stream_reset", "stream_stall", "delivery_error",
]  # fmt: skip


def _text_of(duration: Duration) -> str:
    return f"{duration.total_seconds():f}s" if isinstance(duration, timedelta) else duration


@dataclass(frozen=True)
class Message:
    """A message that a topic has stored."""

    id: str
    data: bytes
    attributes: dict[str, str]
    tag: str
    ordering_key: str
    publish_time: datetime


def _read_message(shown: dict[str, Any]) -> Message:
    return Message(
        id=shown["messageId"],
        data=base64.b64decode(shown["data"]),
        attributes=shown["attributes"],
        tag=shown.get("tag", ""),
        ordering_key=shown.get("orderingKey", ""),
        publish_time=datetime.fromisoformat(shown["publishTime"]),
    )


class ActiveFault:
    """A fault that has been set."""

    def __init__(self, api: Api, path: str) -> None:
        self._api = api
        self._path = path

    def hits(self) -> int:
        """Returns how often the fault has fired."""
        return int(self._api.call("GET", self._path)["hitCount"])

    def remove(self) -> None:
        """Ends the fault."""
        self._api.call("DELETE", self._path)


class Project:
    """A project that belongs to one test. Its clock and its faults touch no other."""

    def __init__(self, api: Api, host_port: str) -> None:
        self.id = "test-" + secrets.token_hex(8)
        """The project's id, for a client."""
        self.host_port = host_port
        """The emulator's address, for a client."""
        self.buckets: dict[str, str] = {}
        """For a copy, the name of each bucket's own copy. Buckets' names are global."""
        self._api = api
        self._path = f"/v1/domains/default/projects/{self.id}"

    def now(self) -> datetime:
        """Returns the time on the project's clock."""
        clock = self._api.call("GET", f"/emulator/clock?project={self.id}")
        return datetime.fromisoformat(clock["now"])

    def advance(self, by: Duration, *, end_leases: bool = False) -> None:
        """Moves the project's clock forward, and returns once all that fell due is done.

        end_leases also ends the leases that open streams hold, as if their handlers had hung.
        """
        self._api.call("POST", "/emulator/clock/advance", {"by": _text_of(by), "project": self.id, "endLeases": end_leases})

    def wait(self, until: Literal["drained", "idle"] = "drained", *subscriptions: str, timeout: Duration = "30s") -> None:
        """Returns once nothing is unprocessed ("drained"), or nothing is leased or due ("idle").

        With no subscriptions, it waits for all. After the timeout it raises, and says what is left.
        """
        request: dict[str, Any] = {"until": until, "timeout": _text_of(timeout)}
        if subscriptions:
            request["subscriptions"] = subscriptions
        self._api.call("POST", f"{self._path}/wait", request)

    def published(self, topic: str) -> list[Message]:
        """Returns, in order, all that a topic has stored, acked or not. That includes dead letters."""
        messages: list[Message] = []
        query = {"topic": topic, "complete": "true"}
        while True:
            page = self._api.call("GET", f"{self._path}/messages?{urlencode(query)}")
            messages += [_read_message(found["message"]) for found in page["messages"]]
            if "nextPageToken" not in page:
                return messages[::-1]
            query["pageToken"] = page["nextPageToken"]

    def fault(self, effect: Effect, *, delay: Duration = "", **settings: Any) -> ActiveFault:
        """Puts a fault in force until it is removed or the project is reset.

        The settings are topic, subscription, times, probability, seed, filter and code.
        """
        path = f"{self._path}/faults/fault-{secrets.token_hex(8)}"
        self._api.call("PUT", path, {"fault": {"effect": effect, "delay": _text_of(delay), **settings}})
        return ActiveFault(self._api, path)

    def map(self, from_: str, to: str) -> None:
        """Sends to a URL what is bound for a service, a function or a URL prefix."""
        self._api.call("POST", f"{self._path}/mappings", {"from": from_, "to": to})

    def report(self) -> str:
        """Returns what is left in the subscriptions, with the traces of those messages."""
        return str(self._api.call("GET", f"{self._path}/report")["text"])

    def reset(self) -> None:
        """Deletes the project's resources, messages and faults."""
        self._api.call("POST", "/emulator/reset", {"project": self.id})
