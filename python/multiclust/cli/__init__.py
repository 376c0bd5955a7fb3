"""The ``multiclust`` command."""

from multiclust.cli.app import main

__all__ = ["main"]
