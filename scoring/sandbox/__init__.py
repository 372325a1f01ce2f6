"""Builds an untrusted program, and runs it on one case after another."""

from scoring.sandbox.building import build
from scoring.sandbox.platforms import describe_platform
from scoring.sandbox.probe import isolation_problem
from scoring.sandbox.programs import PACKAGES, Command, Execution, Failure, Function, Program, fill
from scoring.sandbox.session import Sandbox

__all__ = [
    "PACKAGES",
    "Command",
    "Execution",
    "Failure",
    "Function",
    "Program",
    "Sandbox",
    "build",
    "describe_platform",
    "fill",
    "isolation_problem",
]
