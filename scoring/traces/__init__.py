"""Scores traced maps against their keys."""
