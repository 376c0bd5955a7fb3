"""Methods that choose among, or merge, candidate clusters."""

__all__: list[str] = []
