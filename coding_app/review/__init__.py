"""The queue, decisions and audits."""
