"""Stands between a client and a test's own PostgreSQL server, to count and to cut."""

import contextlib
import pathlib
import shutil
import socket
import tempfile
import threading

SOCKET = ".s.PGSQL.5432"


class Proxy(contextlib.AbstractContextManager):
    def __init__(self, server):
        self.server = server
        self.folder = pathlib.Path(tempfile.mkdtemp(prefix="ocrmem-proxy-", dir="/tmp"))
        self.round_trips = 0  # Each ends in a Sync or a Query, whose reply the client waits for.
        self.downloaded = 0
        self.loses_request = None  # The next commit of a write is lost, or else its reply.
        self.after_loss = lambda: None
        self.open = []
        self.before_message = lambda kind, body: None  # It may wait, or drop all.
        self.listener = socket.create_server(str(self.folder / SOCKET), family=socket.AF_UNIX)
        threading.Thread(target=self.accept, daemon=True).start()

    def url_of(self, url):
        return url.replace(str(self.server.folder), str(self.folder))

    def drop_all(self):
        while self.open:
            with contextlib.suppress(OSError):
                self.open.pop().shutdown(socket.SHUT_RDWR)

    def accept(self):
        with contextlib.suppress(OSError):
            while True:
                client, _ = self.listener.accept()
                server = socket.socket(socket.AF_UNIX)
                server.connect(str(self.server.folder / SOCKET))
                self.open += [client, server]
                reply_is_lost = threading.Event()
                for carry in self.carry_requests, self.carry_replies:
                    arguments = client, server, reply_is_lost
                    threading.Thread(target=carry, args=arguments, daemon=True).start()

    def carry_requests(self, client, server, reply_is_lost):
        with contextlib.suppress(OSError), client.makefile("rb") as messages:
            kind, is_write = b"", False  # The first message has no kind.
            while length := messages.read(4):
                body = messages.read(int.from_bytes(length) - 4)
                self.round_trips += kind in (b"S", b"Q")
                is_write |= kind == b"P" and b"INSERT INTO receipt" in body
                if is_write and self.loses_request is not None:
                    loses_request, self.loses_request = self.loses_request, None
                    if loses_request:
                        return self.drop_all()
                    reply_is_lost.set()
                is_write = False
                self.before_message(kind, body)
                server.sendall(kind + length + body)
                kind = messages.read(1)
            server.shutdown(socket.SHUT_RDWR)

    def carry_replies(self, client, server, reply_is_lost):
        with contextlib.suppress(OSError):
            while chunk := server.recv(1 << 20):
                self.downloaded += len(chunk)
                if not reply_is_lost.is_set():
                    client.sendall(chunk)
                elif b"COMMIT" in chunk:
                    self.after_loss()
                    return self.drop_all()
        with contextlib.suppress(OSError):
            client.shutdown(socket.SHUT_RDWR)

    def __exit__(self, *_):
        self.listener.close()
        self.drop_all()
        shutil.rmtree(self.folder)
