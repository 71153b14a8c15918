"""Synthetic charts for trying the product."""
