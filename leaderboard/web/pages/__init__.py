"""View models: the pages that show results, as frozen data that is built and drawn with no request."""
