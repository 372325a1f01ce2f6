"""Runs an untrusted program on one case after another."""

from scoring.sandbox.probe import isolation_problem
from scoring.sandbox.programs import Command, Ending, Function, Outcome, Program, fill
from scoring.sandbox.session import Sandbox

__all__ = ["Command", "Ending", "Function", "Outcome", "Program", "Sandbox", "fill", "isolation_problem"]
