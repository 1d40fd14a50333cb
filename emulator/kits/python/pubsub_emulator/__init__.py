"""Gives tests a Pub/Sub emulator, and each of them a project of its own."""

from ._api import EmulatorError
from ._emulator import Emulator, start_emulator
from ._project import ActiveFault, Message, Project

__all__ = ["ActiveFault", "Emulator", "EmulatorError", "Message", "Project", "start_emulator"]
