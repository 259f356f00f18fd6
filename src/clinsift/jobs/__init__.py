"""The extraction jobs, each a short sequence of calls over the shared parts."""
