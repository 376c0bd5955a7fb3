from multiclust._types import Floats, Indices, Labels

def balanced_cut(
    matrix: tuple[Indices, Labels, Floats, int], cut: str, n_parts: int, starts: Labels
) -> Labels: ...
