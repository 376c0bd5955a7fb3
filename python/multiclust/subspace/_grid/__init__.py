"""Methods on a grid of bins."""

__all__: list[str] = []
