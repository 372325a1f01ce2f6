"""The pages on which an atlas's organisers run it. They need not be staff."""
