"""Methods on several groups of columns, or on several sites."""

__all__: list[str] = []
