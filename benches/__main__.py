"""``python -m benches [SUITE ...]``: the product and its peers, side by side.

A suite is a module in ``benches/suites`` whose ``cases(quick)`` yields ``harness.Case`` objects.
"""

import argparse
import os
import pkgutil
import warnings
from importlib import import_module

from benches import harness, suites


def main() -> None:
    names = [module.name for module in pkgutil.iter_modules(suites.__path__)]
    parser = argparse.ArgumentParser(
        prog="python -m benches", description="Time multiclust beside its peers."
    )
    parser.add_argument("suites", nargs="*", metavar="SUITE", help=f"by default all of: {', '.join(names)}")
    parser.add_argument("--quick", action="store_true", help="small inputs: checks that the suites run")
    parser.add_argument(
        "--only", default="", metavar="TEXT", help="only the cases whose name holds this text"
    )
    parser.add_argument("--budget", type=float, default=1.0, help="seconds for the runs of each side")
    options = parser.parse_args()
    # These would hold a peer's BLAS back. They are read when NumPy is first imported.
    for name in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE", "OPENBLAS_NUM_THREADS"):
        os.environ.pop(name, None)
    if not import_module("multiclust._core").OPTIMIZED:
        parser.error("this is a debug build; install a release build")
    warnings.simplefilter("ignore", UserWarning)
    for name in options.suites or names:
        if name not in names:
            parser.error(f"there is no suite {name!r}")
        print(f"\n== {name} ==")
        for case in import_module(f"benches.suites.{name}").cases(options.quick):
            if options.only in case.name:
                harness.report(case, 0.01 if options.quick else options.budget)


if __name__ == "__main__":
    main()
