"""A real S3 server for tests and rehearsals: SeaweedFS, behind a relay that notes each request.

    python jobs/s3_server.py FOLDER ADDRESS:PORT

It holds one bucket, `bucket`, and keeps its data and the file `requests` in FOLDER.
"""

import json
import re
import signal
import socket
import socketserver
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from threading import Thread
from typing import NamedTuple
from urllib.parse import unquote

from pyarrow.fs import S3FileSystem

KEY, SECRET, REGION = "distbli", "not-for-any-file", "us-east-1"
NO_METADATA = {"AWS_EC2_METADATA_DISABLED": "true"}  # or a client without keys would ask for some
_REQUEST = re.compile(rb"(GET|PUT|POST|HEAD|DELETE) /bucket/?(\S*) HTTP/1.1\r\n")
_RANGE = re.compile(rb"(?i)\r\nrange: bytes=(\d+)-(\d+)")


class Request(NamedTuple):
    client: str
    method: str
    key: str  # with any query
    size: int  # of the range that a GET asks for


def read_requests(folder: Path) -> list[Request]:
    return [Request(*json.loads(line)) for line in (folder / "requests").read_text().splitlines()]


def uri(endpoint: str, path: str) -> str:
    query = f"region={REGION}&scheme=http&endpoint_override={endpoint}"
    return f"s3://{KEY}:{SECRET}@bucket/{path}?{query}"


def file_system(endpoint: str) -> S3FileSystem:
    place = {"region": REGION, "scheme": "http", "endpoint_override": endpoint}
    return S3FileSystem(access_key=KEY, secret_key=SECRET, allow_bucket_creation=True, **place)


@contextmanager
def s3_server(folder: Path, address: tuple[str, int] = ("127.0.0.1", 0)) -> Iterator[str]:
    """Yields the endpoint, as host:port."""
    with _seaweed(folder) as port, (folder / "requests").open("w", buffering=1) as log:

        class Relay(socketserver.BaseRequestHandler):
            def handle(self) -> None:
                with suppress(OSError), socket.create_connection(("127.0.0.1", port)) as server:
                    for end in (server, self.request):
                        end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                    Thread(target=_copy, args=(server, self.request), daemon=True).start()
                    while data := self.request.recv(1 << 20):
                        if found := _REQUEST.match(data):
                            log.write(f"{json.dumps(_request(self.client_address[0], found))}\n")
                        server.sendall(data)

        file_system(f"127.0.0.1:{port}").create_dir("bucket")
        with socketserver.ThreadingTCPServer(address, Relay) as relay:
            relay.daemon_threads = True
            Thread(target=relay.serve_forever, daemon=True).start()
            try:
                yield f"{address[0]}:{relay.server_address[1]}"
            finally:
                relay.shutdown()


def _request(client: str, found: re.Match[bytes]) -> Request:
    part = _RANGE.search(found.string)
    size = int(part[2]) + 1 - int(part[1]) if part else 0
    return Request(client, found[1].decode(), unquote(found[2].decode()), size)


def _copy(source: socket.socket, target: socket.socket) -> None:
    with suppress(OSError):
        while data := source.recv(1 << 20):
            target.sendall(data)
        target.shutdown(socket.SHUT_RDWR)


@contextmanager
def _seaweed(folder: Path) -> Iterator[int]:
    user = {"name": KEY, "credentials": [{"accessKey": KEY, "secretKey": SECRET}]}
    user["actions"] = ["Admin", "Read", "Write", "List"]
    (folder / "weed").mkdir(parents=True)
    (folder / "s3.json").write_text(json.dumps({"identities": [user]}))
    parts = "master", "volume", "filer", "s3"
    names = [f"{part}.port{kind}" for part in parts for kind in ("", ".grpc")]
    with ExitStack() as stack:
        free = {name: stack.enter_context(socket.create_server(("127.0.0.1", 0))) for name in names}
        ports = {name: one.getsockname()[1] for name, one in free.items()}
    command = [
        *("weed", "server", "-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-master.telemetry=false"),
        *("-master.telemetry.url=", "-master.peers=none", "-master.volumeSizeLimitMB=64"),
        *("-volume.max=100", "-volume.minFreeSpace=0", "-dir=weed", "-s3", "-s3.config=s3.json"),
        *("-s3.port.iceberg=0", "-s3.localSocket=s3.sock", "-filer.localSocket=filer.sock"),
        *(f"-{name}={port}" for name, port in ports.items()),
    ]
    with (folder / "weed.log").open("w") as log:
        server = subprocess.Popen(command, cwd=folder, stdout=log, stderr=log)
    try:
        for _ in range(1200):
            if server.poll() is not None:
                raise RuntimeError((folder / "weed.log").read_text())
            with socket.socket() as probe:
                if probe.connect_ex(("127.0.0.1", ports["s3.port"])) == 0:
                    break
            time.sleep(0.1)
        yield ports["s3.port"]
    finally:
        server.kill()
        server.wait()


if __name__ == "__main__":
    host, _, number = sys.argv[2].partition(":")
    with s3_server(Path(sys.argv[1]), (host, int(number))):
        Path(sys.argv[1], "ready").touch()
        signal.pause()
