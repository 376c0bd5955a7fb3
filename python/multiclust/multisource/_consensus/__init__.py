"""Consensus of clusterings, and the ensembles built on it."""

__all__: list[str] = []
