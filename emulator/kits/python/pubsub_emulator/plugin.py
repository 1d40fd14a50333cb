"""The fixtures pubsub_emulator and pubsub_project, which pytest finds once the package is installed."""

from collections.abc import Generator, Iterator

import pytest

from . import Emulator, EmulatorError, Project, start_emulator

_PROJECT = pytest.StashKey[Project]()


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addini("pubsub_terraform", "Terraform folders to apply to the emulator before the first test", type="paths")
    parser.addini("pubsub_terraform_args", "more arguments for Terraform, such as -var-file=test.tfvars", type="args")
    parser.addini("pubsub_from", "the project that pubsub_project is a copy of; without it, pubsub_project is empty")
    parser.addini("pubsub_args", "flags of pubsub-emulator serve", type="args")


@pytest.fixture(scope="session")
def pubsub_emulator(pytestconfig: pytest.Config) -> Iterator[Emulator]:
    """One emulator for all tests, with the environment pointing Google's clients at it."""
    with start_emulator(pytestconfig.getini("pubsub_args")) as emulator, pytest.MonkeyPatch.context() as patch:
        for folder in pytestconfig.getini("pubsub_terraform"):
            emulator.apply(folder, *pytestconfig.getini("pubsub_terraform_args"))
        for name, value in emulator.env.items():
            patch.setenv(name, value)
        yield emulator


@pytest.fixture
def pubsub_project(pubsub_emulator: Emulator, request: pytest.FixtureRequest) -> Iterator[Project]:
    """A project of the test's own, which is reset when it ends."""
    project = pubsub_emulator.new_project(request.config.getini("pubsub_from") or None)
    request.node.stash[_PROJECT] = project
    yield project
    project.reset()


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item: pytest.Item) -> Generator[None, pytest.TestReport, pytest.TestReport]:
    """Adds what is left in a failed test's project to its report."""
    report = yield
    if report.failed and report.when != "teardown" and _PROJECT in item.stash:
        report.sections.append(("Pub/Sub emulator", _what_is_left(item.stash[_PROJECT])))
    return report


def _what_is_left(project: Project) -> str:
    try:
        return project.report()
    except EmulatorError as error:
        return str(error)
