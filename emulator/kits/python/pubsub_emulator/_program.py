"""Finds and runs the emulator's binary."""

import os
import subprocess
from importlib import metadata

from ._api import EmulatorError


def binary() -> str:
    """Returns the binary that the wheel installed, unless PUBSUB_EMULATOR_BINARY names another."""
    if chosen := os.environ.get("PUBSUB_EMULATOR_BINARY"):
        return chosen
    for file in metadata.files("pubsub-emulator") or []:
        if file.stem == "pubsub-emulator":
            return str(file.locate())
    raise EmulatorError("the package pubsub-emulator has lost its binary; install it again, or set PUBSUB_EMULATOR_BINARY")


def run(address: str, *args: str) -> str:
    """Runs a command on the emulator at a URL or HOST:PORT, and returns its output. An error has all that it said."""
    env = {**os.environ, "PUBSUB_EMULATOR_HOST": address, "PUBSUB_ENDPOINT": ""}
    done = subprocess.run([binary(), *args], env=env, capture_output=True, encoding="utf-8", check=False)
    if done.returncode != 0:
        raise EmulatorError(done.stderr.strip())
    return done.stdout


def serve(args: list[str]) -> tuple[str, "subprocess.Popen[str]"]:
    """Starts an emulator that lives no longer than this process, and returns its URL. It logs to standard error."""
    if any(arg.startswith("--credential") for arg in args):
        raise EmulatorError("set PUBSUB_EMULATOR_CREDENTIAL instead of --credential, so that the kit can send it")
    command = [binary(), "serve", "--ephemeral", "--attached", "--host-port=127.0.0.1:0", *args]
    env = {"PUBSUB_EMULATOR_LOG_LEVEL": "error", **os.environ}
    process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=env, encoding="utf-8")
    assert process.stdout is not None
    ready_line = process.stdout.readline()
    if not ready_line:
        process.communicate()
        raise EmulatorError(f"the emulator did not start (exit code {process.returncode}); it gave the cause on standard error")
    return ready_line.split()[-1], process
