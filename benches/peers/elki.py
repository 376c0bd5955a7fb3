"""Runs ELKI 0.7.1, as Debian packages it."""

import re
import subprocess
import tempfile
from pathlib import Path

import numpy as np

from benches.harness import Timed, Unavailable

JAR = Path("/usr/share/java/elki.jar")
#: The best index for the methods that can use one.
INDEX = (
    "-db.index tree.spatial.rstarvariants.rstar.RStarTreeFactory "
    "-spatial.bulkstrategy SortTileRecursiveBulkSplit -pagefile.pagesize 4096"
)


def run(X, algorithm, flags="", labels=False):
    """ELKI's own time for the algorithm and its index; if asked, with a label per row (-1 is noise)."""
    if not JAR.exists():
        raise Unavailable("apt-get install elki")
    with tempfile.TemporaryDirectory() as folder:
        data, out, peak = (Path(folder, name) for name in ("X.csv", "out", "peak"))
        np.savetxt(data, X, "%.16g", ",")  # its parser fails on longer numbers
        handler = ["ResultWriter", "-out", out] if labels else ["DiscardResultHandler"]
        command = ["/usr/bin/time", "-f%M", "-o", peak] if Path("/usr/bin/time").exists() else []
        command += ["java", "-XX:+UseSerialGC", "-Xmx6g", "-cp", JAR]
        command += ["de.lmu.ifi.dbs.elki.application.KDDCLIApplication", "-dbc.in", data, "-time"]
        command += ["-evaluator", "NoAutomaticEvaluation", "-resulthandler", *handler]
        command += ["-algorithm", f"clustering.{algorithm}", *flags.split()]
        log = subprocess.run(command, capture_output=True, text=True, check=True).stdout
        times = re.findall(rf"(?:{algorithm}\.runtime|construction): (\d+) ms", log)
        if not times:
            raise RuntimeError(f"ELKI failed:\n{log}")
        megabytes = int(peak.read_text()) / 1000 if peak.exists() else None
        return Timed(sum(map(int, times)) / 1000, _labels(out, len(X)) if labels else None, megabytes)


def _labels(folder, n_rows):
    labels = np.full(n_rows, -1)
    for label, path in enumerate(sorted(folder.iterdir())):
        text = path.read_text()
        if text.startswith("# Cluster") and "noise flag: true" not in text:
            labels[np.array(re.findall(r"^ID=(\d+)", text, re.MULTILINE), int) - 1] = label
    return labels
