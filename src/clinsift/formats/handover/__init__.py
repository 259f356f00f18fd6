"""Files of the handover job: recordings, the task's annotations, and filled forms."""
