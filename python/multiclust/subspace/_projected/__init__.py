"""Methods with a centre and a subspace per cluster."""

__all__: list[str] = []
