"""Methods that place boxes freely."""

__all__: list[str] = []
