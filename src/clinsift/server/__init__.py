"""The HTTP service and its review page. It needs the `server` extra."""
