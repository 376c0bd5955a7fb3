"""Runs a model's SQL on a pyarrow table in each database."""

import contextlib
import os
import shutil
import socket
import sqlite3
import subprocess
import tempfile
from pathlib import Path

import duckdb
import psycopg
import pyarrow as pa
import pytest

TABLE = 'my "table"; --'


def quoted(name):
    return '"' + name.replace('"', '""') + '"'


def run_duckdb(table, sql):
    with duckdb.connect(config={"threads": 1}) as connection:
        connection.register("source", table)
        connection.execute(f"CREATE TABLE {quoted(TABLE)} AS FROM source")
        return fetched(connection.execute(sql))


def fetched(cursor):
    return [column[0] for column in cursor.description], cursor.fetchall()


def create(table):
    def kind(field):
        return "text" if field.type == pa.string() else "bigint" if field.type == pa.int64() else "float8"

    columns = ", ".join(f"{quoted(field.name)} {kind(field)}" for field in table.schema)
    return f"CREATE TEMP TABLE {quoted(TABLE)} ({columns})"


def rows_of(table):
    return zip(*table.to_pydict().values(), strict=True)


def run_sqlite(table, sql):
    with contextlib.closing(sqlite3.connect(":memory:")) as connection:
        connection.execute(create(table))
        connection.executemany(
            f"INSERT INTO {quoted(TABLE)} VALUES ({','.join('?' * table.num_columns)})", rows_of(table)
        )
        return fetched(connection.execute(sql))


@contextlib.contextmanager
def postgresql():
    """Starts a server of its own on loopback, and gives a function like `run_sqlite`."""
    initdb = shutil.which("initdb") or max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None)
    if not initdb:
        pytest.skip("needs PostgreSQL's server programs")
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    with tempfile.TemporaryDirectory() as folder:
        user = "postgres" if os.geteuid() == 0 else None  # the server refuses to run as root
        if user:
            shutil.chown(folder, user)

        def call(program, *args):
            command = [Path(initdb).resolve().with_name(program), "-D", f"{folder}/data", *args]
            subprocess.run(command, user=user, cwd=folder, check=True, stdout=subprocess.DEVNULL)

        def run(table, sql):
            with psycopg.connect(host="127.0.0.1", port=port, user="test", dbname="postgres") as connection:
                connection.execute(create(table))
                with connection.cursor().copy(f"COPY {quoted(TABLE)} FROM STDIN") as copy:
                    for row in rows_of(table):
                        copy.write_row(row)
                return fetched(connection.execute(sql))

        call("initdb", "-U", "test", "-A", "trust", "-E", "UTF8", "--locale=C", "--no-sync")
        call("pg_ctl", "start", "-l", "log", "-o", f"-h 127.0.0.1 -p {port} -k '' -F -c jit=off")
        try:
            yield run
        finally:
            call("pg_ctl", "stop", "-m", "immediate")
