"""Speed, memory and accuracy figures beside their targets. `python -m benchmarks` runs them all."""
