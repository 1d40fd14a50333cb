import json
import os
import subprocess
from collections.abc import Sequence

from ._api import Api, EmulatorError
from ._program import run, serve
from ._project import Project


class Emulator:
    """An emulator that start_emulator has started or joined. A "with" block stops it."""

    def __init__(self, address: str, process: "subprocess.Popen[str] | None") -> None:
        self.env: dict[str, str] = json.loads(run(address, "env", "--json"))
        """The variables that point Google's clients, and this kit in another process, at the emulator."""
        self.host_port = self.env["PUBSUB_EMULATOR_HOST"]
        """The address, as PUBSUB_EMULATOR_HOST takes it."""
        self.url = self.env["PUBSUB_ENDPOINT"]
        """The base of the HTTP routes, and the console."""
        self._api = Api(self.url)
        self._process = process

    def apply(self, folder: str | os.PathLike[str], *args: str) -> None:
        """Applies a Terraform folder, in a copy that leaves its real state alone. The arguments go to Terraform."""
        run(self.url, "apply", "--", os.fspath(folder), *args)

    def new_project(self, from_: str | None = None) -> Project:
        """Returns a new project, which the caller resets. With from_, it is a copy of that one, with none of its messages."""
        project = Project(self._api, self.host_port)
        if from_ is not None:
            copied = self._api.call("POST", "/emulator/projects/copy", {"from": from_, "to": project.id})
            project.buckets = copied["buckets"]
        return project

    def stop(self) -> None:
        """Stops the emulator and deletes its data. One that was joined keeps running."""
        if self._process is None:
            return
        # Closing its input stops it, unless a fork of this process holds that open.
        if os.name == "posix":
            self._process.terminate()
        self._process.communicate()
        self._process = None

    def __enter__(self) -> "Emulator":
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()


def start_emulator(args: Sequence[str] = ()) -> Emulator:
    """Starts a throwaway emulator on a free port, or joins the one that PUBSUB_EMULATOR_HOST names.

    With args, which are flags of "serve", it always starts its own.
    """
    running = os.environ.get("PUBSUB_EMULATOR_HOST")
    if args or not running:
        return Emulator(*serve(list(args)))
    try:
        run(running, "health")
    except EmulatorError as cause:
        advice = "start one there, or unset the variable"
        raise EmulatorError(f"PUBSUB_EMULATOR_HOST is {running}, where no emulator is ready; {advice}") from cause
    return Emulator(running, None)
