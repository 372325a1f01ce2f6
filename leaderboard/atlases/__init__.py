"""Atlases and their versions."""
