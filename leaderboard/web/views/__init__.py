"""The pages, and the helpers that they share."""
