"""The rules of a verifier atlas: what counts as a rejection, and how output is compared."""
