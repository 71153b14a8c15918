"""Retraining, its reports, and the topic explorer."""
