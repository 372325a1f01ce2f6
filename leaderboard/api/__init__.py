"""The REST API: it uses the same services and permissions as the pages."""
