"""Scoring a submission of any kind: judging, adding up, statistics, and the child process that runs it."""
