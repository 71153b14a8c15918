"""Background work: job rows, claiming, heartbeats and recovery."""
