import http.client
import os
import pwd
import socket
import threading
from contextlib import ExitStack, closing
from urllib.parse import urlsplit

import pytest

from device.kiosk import peers
from device.kiosk.peers import MOST_CONNECTIONS, may_view, uid_at
from device.kiosk.server import MOST_PAGES, KioskServer
from device.site.folder import Site
from pipeline.errors import BadInput
from tests.device.waiting import until
from tests.end_to_end.rig import PATIENCE_S

STRANGER_UID = 61234


@pytest.fixture
def site(short_folder):
    site = Site(short_folder)
    site.settings_file.write_text("mode: identify\n")
    site.words_file.write_text("out_of_service: <b>Fermé</b>\n", "utf-8")
    return site


@pytest.fixture
def server(site):
    server = KioskServer(site, port=0)
    server.address = urlsplit(server.url).hostname, server.port
    (thread := threading.Thread(target=server.serve_forever)).start()
    yield server
    server.should_exit = True
    thread.join()


def ask(server, path="/", method="GET", **headers):
    connection = http.client.HTTPConnection(*server.address, timeout=PATIENCE_S)
    connection.request(method, path, headers={name.replace("_", "-"): value for name, value in headers.items()})
    return connection.getresponse()


def status(server, *arguments, **headers):
    try:
        with ask(server, *arguments, **headers) as response:
            return response.status
    except ConnectionError:
        return None


def test_the_page_is_on_loopback_may_load_only_from_there_and_holds_words_as_text(server):
    with pytest.raises(ConnectionRefusedError):
        socket.create_connection(("127.0.0.2", server.port))
    with ask(server, Host=f"localhost:{server.port}") as response:
        assert response.headers["Content-Security-Policy"].startswith("default-src 'none'; script-src 'self';")
        assert response.headers["Cache-Control"] == "no-store"
        assert "&lt;b&gt;Fermé&lt;/b&gt;" in response.read().decode()


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "example.org:PORT"},
        {"Host": "127.0.0.1.example.org:PORT"},
        {"Host": ""},
        {"Origin": "http://example.org"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
        {"Sec_Fetch_Site": "same-site"},
        {"Sec_Fetch_Site": "cross-site"},
    ],
)
def test_other_hosts_and_origins_are_refused(server, headers):
    headers = {name: value.replace("PORT", str(server.port)) for name, value in headers.items()}
    assert [status(server, path, **headers) for path in ("/", "/events")] == [403, 403]


def test_nothing_can_be_sent_to_it_and_no_other_file_is_served(server):
    assert {status(server, "/events", method) for method in ("POST", "PUT", "DELETE", "OPTIONS")} == {405}
    assert {status(server, path) for path in ("/gate.yaml", "/../words.yaml", "/index.html")} == {404}


def test_open_pages_are_bounded_and_a_closed_one_frees_its_place(server):
    with ExitStack() as held:
        pages = [held.enter_context(ask(server, "/events")) for _ in range(MOST_PAGES)]
        assert all(b'"out_of_service"' in page.readline() for page in pages)
        assert b'"too_many_pages"' in ask(server, "/events").read()
    until(lambda: b'"too_many_pages"' not in ask(server, "/events").readline())


def test_connections_are_bounded_and_a_closed_one_frees_its_place(server, monkeypatch):
    monkeypatch.setattr(peers, "PATIENCE_S", PATIENCE_S)
    with ExitStack() as held:
        for _ in range(MOST_CONNECTIONS):
            held.enter_context(socket.create_connection(server.address))
        assert status(server) is None
    until(lambda: status(server) == 200)


def test_a_client_that_never_finishes_asking_is_dropped(server, monkeypatch):
    monkeypatch.setattr(peers, "PATIENCE_S", 0.05)
    with socket.create_connection(server.address, timeout=PATIENCE_S) as client:
        client.sendall(b"GET / HT")
        assert client.recv(1) == b""


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can act as a second user")
def test_another_user_gets_neither_page_nor_events(server):
    os.seteuid(STRANGER_UID)
    try:
        client = socket.socket()
    finally:
        os.seteuid(0)
    with client:
        client.connect(server.address)
        client.sendall(f"GET /events HTTP/1.0\r\nHost: 127.0.0.1:{server.port}\r\n\r\n".encode())
        assert client.recv(4096).startswith(b"HTTP/1.0 403 ")


def test_a_closed_socket_is_nobodys():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        with closing(socket.create_connection(listener.getsockname())) as client:
            ends = client.getsockname(), listener.getsockname()
            assert uid_at(*ends) == os.geteuid()
        assert uid_at(*ends) is None


def test_other_users_may_view_only_through_the_named_group():
    user = pwd.getpwnam("nobody")
    assert [gid for gid in (user.pw_gid, None, 0) if may_view(user.pw_uid, gid)] == [user.pw_gid]
    assert not may_view(STRANGER_UID, user.pw_gid)
    assert not may_view(None, user.pw_gid)


def test_a_port_that_is_taken_is_a_clear_error(site, server):
    with pytest.raises(BadInput, match="Choose another with --port"):
        KioskServer(site, server.port)
