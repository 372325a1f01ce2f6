"""Turns an upload into a program that the sandbox can run."""
