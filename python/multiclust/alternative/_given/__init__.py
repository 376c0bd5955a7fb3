"""Methods that take a known clustering."""

__all__: list[str] = []
