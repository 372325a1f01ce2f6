"""Reads test suites into cases."""
