"""The `clinsift` command."""
