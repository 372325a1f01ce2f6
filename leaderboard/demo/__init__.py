"""A generated atlas of each kind, with entries, so that a new site has something to show."""
