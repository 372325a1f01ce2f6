"""Reads test suites into cases, and exports them. The recipes that it has built in are in `../recipes/`.

`detection` chooses how to read a suite, `matching` finds a recipe's files, and `reader` makes them cases.
"""
