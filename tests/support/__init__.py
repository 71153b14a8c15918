"""Real servers and processes for tests and benchmarks."""

PASSWORD = "correct horse battery"
