"""Calls the emulator's native API."""

import base64
import json
import os
from typing import Any
from urllib.error import HTTPError
from urllib.request import ProxyHandler, Request, build_opener


class EmulatorError(Exception):
    """The emulator refused a call, or could not be run."""


class Api:
    def __init__(self, url: str) -> None:
        self._url = url
        # A company's proxy cannot reach this machine's emulator.
        self._opener = build_opener(ProxyHandler({}))
        self._headers: dict[str, str] = {}
        if credential := os.environ.get("PUBSUB_EMULATOR_CREDENTIAL"):
            self._headers["Authorization"] = "Basic " + base64.b64encode(credential.encode()).decode()

    def call(self, method: str, path: str, body: dict[str, Any] | None = None) -> Any:
        __tracebackhide__ = True  # pytest then shows the caller's line, not this function.
        data = None if body is None else json.dumps(body).encode()
        request = Request(self._url + path, data, self._headers, method=method)
        try:
            with self._opener.open(request) as response:
                return json.load(response)
        except HTTPError as refusal:
            with refusal:
                raise EmulatorError(json.load(refusal)["error"]["message"]) from None
        except OSError as cause:
            raise EmulatorError(f"the emulator at {self._url} cannot be reached: {cause}") from cause
