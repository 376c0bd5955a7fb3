"""Methods on ε-neighbourhoods."""

__all__: list[str] = []
