"""Differential fuzzing of verifiers: finds inputs that an atlas lacks and on which programs disagree."""
