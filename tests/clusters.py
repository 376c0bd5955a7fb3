"""A Dask cluster and a Spark session on this machine, which listen on loopback only."""

import os
import sys
from contextlib import contextmanager
from tempfile import TemporaryDirectory
from unittest.mock import patch


@contextmanager
def dask_client(n_workers):
    from distributed import Client, LocalCluster

    with (
        LocalCluster(
            n_workers=n_workers,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address="127.0.0.1:0",  # the scheduler serves HTTP there even without a dashboard
            scheduler_kwargs={"dashboard": False},
        ) as cluster,
        Client(cluster) as client,
    ):
        yield client


@contextmanager
def spark_session(n_cores, **settings):
    """A task that fails is tried once more."""
    from pyspark.sql import SparkSession

    environment = {"PYSPARK_PYTHON": sys.executable, "SPARK_LOCAL_IP": "127.0.0.1"}
    with TemporaryDirectory() as folder, patch.dict(os.environ, environment):
        settings = {
            "spark.driver.host": "127.0.0.1",
            "spark.driver.bindAddress": "127.0.0.1",
            "spark.ui.enabled": "false",
            "spark.ui.showConsoleProgress": "false",
            "spark.sql.warehouse.dir": folder,
            **settings,
        }
        with SparkSession.builder.master(f"local[{n_cores},2]").config(map=settings).getOrCreate() as session:
            yield session
