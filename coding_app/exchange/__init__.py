"""Bulk imports and exports."""
