"""Views and clusters with no parameters."""

__all__: list[str] = []
