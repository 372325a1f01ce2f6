"""Cases that people propose for an atlas: reading them, running entries on them, and adding them."""
