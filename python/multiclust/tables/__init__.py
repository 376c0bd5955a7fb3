"""Tables as people save them: reading any of them, whole or in parts, and writing scored ones."""

from multiclust.tables.reading import read_table

__all__ = ["read_table"]
