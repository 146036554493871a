"""A real PostgreSQL and a real S3 server on loopback, each in a temporary folder."""

import json
import os
import secrets
import shutil
import socket
import subprocess
import tempfile
from contextlib import ExitStack, contextmanager
from pathlib import Path
from urllib.parse import quote

import httpx2
import psycopg
import stamina

PASSWORD = "p@ss/w0rd:%kept?secret"
S3_SECRET = "made-up-s3-secret"


def free_ports(count):
    with ExitStack() as stack:
        held = [stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)]
        return [each.getsockname()[1] for each in held]


def _program(name, package, *folders):
    found = shutil.which(name, path=os.pathsep.join([os.environ["PATH"], *map(str, folders)]))
    assert found, f"{name} is not on PATH: install {package}"
    return found


class PostgreSqlServer:
    """It sorts by an English locale and asks for a password, as a hosted one does."""

    def __init__(self, folder):
        self._folder, (self.port,) = folder, free_ports(1)
        self._user = "postgres" if os.geteuid() == 0 else None  # It refuses to run as root.
        (folder / "password").write_text(PASSWORD)
        if self._user:
            shutil.chown(folder, self._user)
        self._run(
            "initdb",
            "--username=desk",
            "--pwfile=password",
            "--auth=scram-sha-256",
            "--no-sync",
            "--encoding=UTF8",
            "--locale=C",
            "--locale-provider=icu",
            "--icu-locale=en-US",
        )
        with (folder / "data" / "postgresql.conf").open("a") as settings:
            settings.write(
                f"listen_addresses = '127.0.0.1'\nport = {self.port}\n"
                "unix_socket_directories = ''\nfsync = off\n"
            )

    def start(self):
        self._run("pg_ctl", "start", "--log=log")

    def stop(self, mode="fast"):
        self._run("pg_ctl", "stop", f"--mode={mode}")

    def url(self, database):
        return f"postgresql://desk:{quote(PASSWORD, safe='')}@127.0.0.1:{self.port}/{database}"

    def create(self, options=""):
        """Returns a new database's name."""
        name = f"desk_{secrets.token_hex(6)}"
        self.execute(f"CREATE DATABASE {name} {options}")
        return name

    def execute(self, statement):
        with psycopg.connect(self.url("postgres"), autocommit=True) as connection:
            connection.execute(statement)

    def _run(self, name, *arguments):
        debian = sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True)
        command = [_program(name, "PostgreSQL 15 or newer", *debian), "--pgdata=data", *arguments]
        finished = subprocess.run(
            command, cwd=self._folder, user=self._user, capture_output=True, text=True, check=False
        )
        assert finished.returncode == 0, finished.stderr


@contextmanager
def postgresql():
    with tempfile.TemporaryDirectory(prefix="oddsdesk-postgresql-") as folder:
        server = PostgreSqlServer(Path(folder))
        server.start()
        try:
            yield server
        finally:
            server.stop("immediate")


@contextmanager
def seaweedfs(bucket):
    """Yields the variables that lead a client to it, and to nothing else."""
    parts = ("master", "volume", "filer", "s3")
    names = [f"{part}.port{kind}" for part in parts for kind in ("", ".grpc")]
    ports = dict(zip(names, free_ports(len(names)), strict=True))
    credentials = [{"accessKey": "desk", "secretKey": S3_SECRET}]
    identity = {"name": "desk", "credentials": credentials, "actions": ["Read", "Write", "List"]}
    with tempfile.TemporaryDirectory(prefix="oddsdesk-s3-") as folder:
        Path(folder, "s3.json").write_text(json.dumps({"identities": [identity]}))
        command = [
            _program("weed", "SeaweedFS"),
            "-logtostderr",
            "server",
            "-s3",
            f"-dir={folder}",
            "-ip=127.0.0.1",
            "-ip.bind=127.0.0.1",
            "-master.telemetry=false",
            "-master.peers=none",
            "-master.volumeSizeLimitMB=256",
            "-volume.max=20",
            "-volume.minFreeSpace=100MiB",
            "-s3.config=s3.json",
            "-s3.port.iceberg=0",
            *(f"-{part}.localSocket={folder}/{part}.sock" for part in ("filer", "s3")),
            *(f"-{name}={port}" for name, port in ports.items()),
        ]
        with (
            Path(folder, "log").open("w") as log,
            subprocess.Popen(command, cwd=folder, stdout=log, stderr=log) as process,
        ):
            try:
                filer, s3 = (f"http://127.0.0.1:{ports[f'{p}.port']}" for p in ("filer", "s3"))
                for attempt in stamina.retry_context(
                    on=httpx2.TransportError, attempts=None, timeout=90, wait_max=0.3
                ):
                    with attempt:
                        assert process.poll() is None, Path(log.name).read_text()[-2000:]
                        httpx2.get(f"{s3}/status")
                httpx2.post(f"{filer}/buckets/{bucket}/").raise_for_status()
                yield {
                    "AWS_ENDPOINT_URL": s3,
                    "AWS_ACCESS_KEY_ID": "desk",
                    "AWS_SECRET_ACCESS_KEY": S3_SECRET,
                    "AWS_REGION": "us-east-1",
                }
            finally:
                process.kill()
