"""A generated atlas and example verifiers, so that a new site has something to show."""
