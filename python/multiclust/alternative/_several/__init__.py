"""Methods that find several clusterings at once."""

__all__: list[str] = []
