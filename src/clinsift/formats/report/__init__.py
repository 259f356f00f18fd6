"""Results as highlighted HTML."""
