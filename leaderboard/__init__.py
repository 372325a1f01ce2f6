"""The minrank site. Nothing in this package is a public Python interface."""
