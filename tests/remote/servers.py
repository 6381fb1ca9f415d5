#!/usr/bin/env python3
"""Installs, starts and stops the real servers that remote data is tested against, all on loopback.

    tests/remote/servers.py s3|azure|postgres COMMAND...

runs COMMAND with that server up and its variables set. From Python, `with servers.s3(folder) as store:` gives
`store.environment`, `store.create(bucket)`, `store.put(bucket, key, data)` and `store.get(bucket, key)`.
"""

import base64
import contextlib
import hashlib
import hmac
import http.client
import json
import os
import secrets
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from email.utils import formatdate
from pathlib import Path
from typing import Any
from urllib.parse import quote

sys.path.append(str(Path(__file__).resolve().parents[2] / "tools"))
from benchmarks.peers import CACHE, install_from_npm  # noqa: E402

HOST = "127.0.0.1"
AZURITE = "azurite@3.38.0"
SEAWEED = "seaweedfs=4.18"


def plain_environment() -> dict[str, str]:
    """The caller's, less all that could lead a job or a server to another host."""
    return {name: value for name, value in os.environ.items()
            if not name.startswith(("AWS_", "AZURE_", "USQL_CREDENTIAL_", "PG", "WEED_"))
            and not name.lower().endswith("_proxy")}


def free_ports(count: int) -> list[int]:
    with contextlib.ExitStack() as stack:
        ports = [stack.enter_context(socket.create_server((HOST, 0))).getsockname()[1] for _ in range(count)]
    return ports


def installed(program: Path, *command: object) -> Path:
    if not program.exists():
        subprocess.run([str(word) for word in command], check=True, stdout=subprocess.DEVNULL)
    return program


@contextlib.contextmanager
def running(command: list[object], folder: Path, is_ready: Callable[[], object], stop: int = signal.SIGKILL,
            **options: Any) -> Iterator[None]:
    log = folder / "server.log"
    options["env"] = plain_environment() | options.get("env", {})
    with open(log, "wb") as output:
        server = subprocess.Popen([str(word) for word in command], cwd=folder, stdout=output, stderr=output, **options)
    try:
        deadline = time.monotonic() + 90
        while True:
            with contextlib.suppress(OSError, RuntimeError, subprocess.CalledProcessError):
                is_ready()
                break
            if server.poll() is not None or time.monotonic() > deadline:
                raise RuntimeError(f"{command[0]} did not start:\n{log.read_text()[-3000:]}")
            time.sleep(0.2)
        yield
    finally:
        server.send_signal(stop)
        server.wait()


class Store:
    """A small client that shares no code with the jobs' own."""

    def __init__(self, port: int) -> None:
        self.port = port
        self.secret = base64.b64encode(secrets.token_bytes(33)).decode()

    def variables(self, origin: str, secret: str) -> dict[str, str]:
        raise NotImplementedError

    def url(self, bucket: str) -> str:
        raise NotImplementedError

    def sign(self, method: str, path: str, query: str, size: int) -> tuple[str, dict[str, str]]:
        """The path as it is sent, and the headers."""
        raise NotImplementedError

    def create(self, bucket: str) -> None:
        raise NotImplementedError

    @property
    def environment(self) -> dict[str, str]:
        return self.variables(f"http://{HOST}:{self.port}", self.secret)

    def request(self, method: str, path: str, data: bytes = b"", query: str = "") -> bytes:
        path, headers = self.sign(method, "/" + quote(path), query, len(data))
        with contextlib.closing(http.client.HTTPConnection(HOST, self.port, timeout=300)) as connection:
            connection.request(method, f"{path}?{query}" if query else path, data, headers)
            response = connection.getresponse()
            body = response.read()
        if response.status == 404:
            raise FileNotFoundError(path)
        if response.status >= 300:
            raise RuntimeError(f"{method} {path}: {response.status} {body[:300]!r}")
        return body

    def put(self, bucket: str, key: str, data: bytes) -> None:
        self.request("PUT", f"{bucket}/{key}", data)

    def get(self, bucket: str, key: str) -> bytes:
        return self.request("GET", f"{bucket}/{key}")


class S3(Store):
    KEY_ID = "usqltestkeyid"

    def variables(self, origin: str, secret: str) -> dict[str, str]:
        return {"AWS_ENDPOINT_URL": origin, "AWS_ACCESS_KEY_ID": self.KEY_ID, "AWS_SECRET_ACCESS_KEY": secret}

    def url(self, bucket: str) -> str:
        return f"s3://{bucket}"

    def create(self, bucket: str) -> None:
        self.request("PUT", bucket)
        # A new SeaweedFS takes up to 20 seconds to give a bucket its volumes, and fails writes that pile up meanwhile.
        self.put(bucket, "first", b"first")
        self.request("DELETE", f"{bucket}/first")

    def sign(self, method: str, path: str, query: str, size: int) -> tuple[str, dict[str, str]]:
        now = time.strftime("%Y%m%dT%H%M%SZ", time.gmtime())
        headers = {"host": f"{HOST}:{self.port}", "x-amz-content-sha256": "UNSIGNED-PAYLOAD", "x-amz-date": now}
        names, scope = ";".join(headers), f"{now[:8]}/us-east-1/s3/aws4_request"
        lines = [method, path, query, *map(":".join, headers.items()), "", names, "UNSIGNED-PAYLOAD"]
        digest = hashlib.sha256("\n".join(lines).encode()).hexdigest()
        key = f"AWS4{self.secret}".encode()
        for text in [*scope.split("/"), f"AWS4-HMAC-SHA256\n{now}\n{scope}\n{digest}"]:
            key = hmac.digest(key, text.encode(), "sha256")
        signature = f"Credential={self.KEY_ID}/{scope}, SignedHeaders={names}, Signature={key.hex()}"
        return path, headers | {"authorization": f"AWS4-HMAC-SHA256 {signature}"}


class Azure(Store):
    ACCOUNT = "acct"
    VERSION = "2021-12-02"

    def variables(self, origin: str, secret: str) -> dict[str, str]:
        return {"AZURE_STORAGE_CONNECTION_STRING":
                f"AccountName={self.ACCOUNT};AccountKey={secret};BlobEndpoint={origin}/{self.ACCOUNT};"}

    def url(self, bucket: str) -> str:
        return f"wasb://{bucket}@{self.ACCOUNT}"

    def signature(self, *lines: str) -> str:
        digest = hmac.digest(base64.b64decode(self.secret), "\n".join(lines).encode(), "sha256")
        return base64.b64encode(digest).decode()

    def sign(self, method: str, path: str, query: str, size: int) -> tuple[str, dict[str, str]]:
        path = f"/{self.ACCOUNT}{path}"
        headers = {"x-ms-blob-type": "BlockBlob", "x-ms-date": formatdate(usegmt=True), "x-ms-version": self.VERSION}
        signature = self.signature(method, "", "", str(size or ""), *[""] * 8, *map(":".join, headers.items()),
                                   f"/{self.ACCOUNT}{path}", *query.replace("=", ":").split())
        return path, headers | {"authorization": f"SharedKey {self.ACCOUNT}:{signature}"}

    def create(self, bucket: str) -> None:
        self.request("PUT", bucket, query="restype=container")

    def shared_access_signature(self) -> str:
        expiry = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(time.time() + 3600))
        signature = self.signature(self.ACCOUNT, "rwlc", "b", "co", "", expiry, "", "", self.VERSION, "", "")
        return f"sv={self.VERSION}&ss=b&srt=co&sp=rwlc&se={quote(expiry)}&sig={quote(signature, safe='')}"


@contextlib.contextmanager
def s3(folder: Path) -> Iterator[S3]:
    weed = installed(CACHE / "seaweedfs/bin/weed",
                     "micromamba", "create", "-y", "-p", CACHE / "seaweedfs", "-c", "conda-forge", SEAWEED)
    flags = [f"-{part}.port{kind}" for part in ("s3", "master", "volume", "filer") for kind in ("", ".grpc")]
    ports = free_ports(len(flags))
    store = S3(ports[0])
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "s3.json").write_text(json.dumps({"identities": [{
        "name": "test", "credentials": [{"accessKey": S3.KEY_ID, "secretKey": store.secret}],
        "actions": ["Admin", "Read", "Write", "List"]}]}))

    with running([weed, "server", "-dir=.", f"-ip={HOST}", f"-ip.bind={HOST}", "-master.telemetry=false",
                  "-master.electionTimeout=1s", "-volume.max=200", "-volume.minFreeSpace=100MiB", "-s3",
                  "-s3.config=s3.json", "-s3.port.iceberg=0", "-s3.localSocket=s3.sock",
                  "-filer.localSocket=filer.sock", *(f"{flag}={port}" for flag, port in zip(flags, ports))], folder,
                 lambda: store.create(f"ready-{secrets.token_hex(4)}")):
        try:
            yield store
        finally:
            # No flag moves these.
            for port in ports:
                for path in Path("/tmp").glob(f"seaweedfs-*-grpc-{port}.sock"):
                    path.unlink()


@contextlib.contextmanager
def azure(folder: Path) -> Iterator[Azure]:
    azurite = CACHE / AZURITE / "node_modules/.bin/azurite-blob"
    if not azurite.exists():
        install_from_npm(AZURITE, CACHE / AZURITE, "--ignore-scripts")
    store = Azure(free_ports(1)[0])
    folder.mkdir(parents=True, exist_ok=True)
    with running([azurite, "--blobHost", HOST, "--blobPort", store.port, "--inMemoryPersistence", "--silent",
                  "--disableTelemetry"], folder,
                 lambda: store.create("ready"), env={"AZURITE_ACCOUNTS": f"{Azure.ACCOUNT}:{store.secret}"}):
        yield store


class Postgres:
    def __init__(self, port: int, programs: Path) -> None:
        self.port = port
        self.programs = programs
        self.secret = secrets.token_hex(12)

    def variables(self, port: int, secret: str) -> dict[str, str]:
        return {"USQL_CREDENTIAL_SHOP":
                f"Driver={{PostgreSQL Unicode}};Server={HOST};Port={port};Uid=usql;Pwd={secret}"}

    @property
    def environment(self) -> dict[str, str]:
        return self.variables(self.port, self.secret)

    def execute(self, sql: str) -> str:
        return subprocess.run(
            [self.programs / "psql", "-XqAt", "-v", "ON_ERROR_STOP=1", "-h", HOST, "-p", str(self.port), "-U", "usql",
             "postgres"], input=sql, text=True, capture_output=True, check=True,
            env=plain_environment() | {"PGPASSWORD": self.secret, "PGCLIENTENCODING": "UTF8"}).stdout


@contextlib.contextmanager
def postgres(folder: Path) -> Iterator[Postgres]:
    """Its log, `folder`/server.log, shows each statement. As root, it runs as nobody, who must be able to get there."""
    programs = max(Path("/usr/lib/postgresql").glob("*/bin/initdb")).parent
    server = Postgres(free_ports(1)[0], programs)
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "password").write_text(server.secret)
    user = "nobody" if os.geteuid() == 0 else None
    if user:
        shutil.chown(folder, user)
    subprocess.run([programs / "initdb", "-D", "data", "-U", "usql", "--pwfile=password", "-A", "scram-sha-256", "-N",
                    "-E", "UTF8", "--locale=C"], cwd=folder, user=user, check=True, stdout=subprocess.DEVNULL)
    with running([programs / "postgres", "-D", "data", "-F", "-h", HOST, "-p", server.port, "-k", "",
                  "-c", "log_statement=all"], folder, lambda: server.execute("SELECT 1"), signal.SIGQUIT, user=user):
        yield server


@contextlib.contextmanager
def scratch_folder() -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="usql-remote-") as folder:
        os.chmod(folder, 0o711)
        yield Path(folder)


def main() -> int:
    kinds: dict[str, Any] = {"s3": s3, "azure": azure, "postgres": postgres}
    if len(sys.argv) < 3 or sys.argv[1] not in kinds:
        sys.exit(__doc__)
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))
    with scratch_folder() as folder, kinds[sys.argv[1]](folder / "server") as server:
        return subprocess.run(sys.argv[2:], env=plain_environment() | server.environment).returncode


if __name__ == "__main__":
    sys.exit(main())
