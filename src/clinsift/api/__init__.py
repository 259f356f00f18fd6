"""The Python interface, which `clinsift` re-exports."""
