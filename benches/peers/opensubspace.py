"""Runs OpenSubspace's Java classes, as conda-forge's r-subspace 1.0.4 packages them."""

import os
import subprocess
import tempfile
from functools import cache
from pathlib import Path

import numpy as np

from benches.harness import Timed, Unavailable

INSTALL = "micromamba create -p DIR -c conda-forge r-subspace, then set OPENSUBSPACE_ENV=DIR"
JARS = "lib/R/library/subspace/java"


def run(X, method, options="", labels=False):
    """The time of one class; if asked, with each row's first cluster as its label (-1 is noise).

    The classes are Clique, Doc (which is FastDOC), Fires, MineClus, P3c, Proclus, Schism and Subclu.
    """
    environment = Path(os.environ.get("OPENSUBSPACE_ENV", ""))
    if not (environment / JARS).is_dir():
        raise Unavailable(INSTALL)
    classes = os.pathsep.join([str(environment / JARS / "*"), _driver(environment).name])
    with tempfile.TemporaryDirectory() as folder:
        data, out, peak = (Path(folder, name) for name in ("X.arff", "out", "peak"))
        header = ["@relation X", *(f"@attribute x{j} real" for j in range(X.shape[1])), "@data"]
        np.savetxt(data, X, delimiter=",", header="\n".join(header), comments="")
        command = ["/usr/bin/time", "-f%M", "-o", peak] if Path("/usr/bin/time").exists() else []
        command += [environment / "bin/java", "-XX:+UseSerialGC", "-Xmx6g", "-cp", classes]
        command += ["OpenSubspace", data, out, method, *options.split()]
        subprocess.run(command, stdout=subprocess.DEVNULL, check=True, cwd=folder)
        seconds, *clusters = out.read_text().splitlines()
        megabytes = int(peak.read_text()) / 1000 if peak.exists() else None
        return Timed(float(seconds), _labels(clusters, len(X)) if labels else None, megabytes)


@cache
def _driver(environment):
    """A folder with the compiled driver. It is removed at exit."""
    folder = tempfile.TemporaryDirectory()
    source = Path(__file__).with_name("OpenSubspace.java")
    command = [environment / "bin/javac", "-cp", environment / JARS / "*", "-d", folder.name, source]
    subprocess.run(command, check=True)
    return folder


def _labels(clusters, n_rows):
    labels = np.full(n_rows, -1)
    for label, rows in reversed(list(enumerate(clusters))):
        labels[np.array(rows.split(), int)] = label
    return labels
