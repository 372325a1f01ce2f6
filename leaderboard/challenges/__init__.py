"""Cases that people propose for an atlas, which its top entries are run on and its organisers review."""
