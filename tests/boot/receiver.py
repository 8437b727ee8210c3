"""Run on the booted machine: takes webhooks over HTTPS, and prints them."""

import ssl
from http.server import BaseHTTPRequestHandler, HTTPServer


class Receiver(BaseHTTPRequestHandler):
    def do_POST(self):
        print(self.rfile.read(int(self.headers["Content-Length"])).decode(), flush=True)
        self.send_response(204)
        self.end_headers()


server, tls = HTTPServer(("127.0.0.3", 8444), Receiver), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
tls.load_cert_chain("/usr/local/share/ca-certificates/receiver.crt", "/root/receiver.key")
server.socket = tls.wrap_socket(server.socket, server_side=True)
server.serve_forever()
