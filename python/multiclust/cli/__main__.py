"""``python -m multiclust.cli`` is the ``multiclust`` command."""

from multiclust.cli import main

main()
