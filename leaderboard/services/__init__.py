"""Changes that span apps, each in one transaction."""
