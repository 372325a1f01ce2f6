"""What the site and the HTML report show of map tracing."""
