"""The REST API: a door onto the same workflows and readers as the pages."""
