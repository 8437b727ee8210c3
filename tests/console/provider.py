"""An OpenID Connect provider on loopback, which signs in whoever its `claims` say."""

import json
import threading
import time
from base64 import b64encode
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlencode, urlsplit

from authlib.oauth2.rfc7636 import create_s256_code_challenge
from joserfc import jwt
from joserfc.jwk import RSAKey

CLIENT = {"client_id": "door", "client_secret": "s3cret"}


class Provider(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.issuer = f"http://localhost:{self.server_port}"  # To a browser, another site than the hub's 127.0.0.1.
        self.key = self.signing_key = RSAKey.generate_key(2048, {"kid": "one"})
        self.claims = {}
        threading.Thread(target=self.serve_forever, args=[0.05], daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        provider, url = self.server, urlsplit(self.path)
        if url.path == "/authorize":
            asked = provider.asked = dict(parse_qsl(url.query))
            self._send({}, 302, Location=f"{asked['redirect_uri']}?{urlencode({'code': 'c', 'state': asked['state']})}")
        elif url.path == "/keys":
            self._send({"keys": [provider.key.as_dict(private=False)]})
        else:
            paths = {
                "issuer": "",
                "authorization_endpoint": "/authorize",
                "token_endpoint": "/token",
                "jwks_uri": "/keys",
            }
            self._send({name: provider.issuer + path for name, path in paths.items()})

    def do_POST(self):
        provider, form = self.server, dict(parse_qsl(self.rfile.read(int(self.headers["Content-Length"])).decode()))
        is_client = self.headers["Authorization"] == f"Basic {b64encode(':'.join(CLIENT.values()).encode()).decode()}"
        if not is_client or create_s256_code_challenge(form["code_verifier"]) != provider.asked["code_challenge"]:
            return self._send({"error": "invalid_grant"}, 400)
        now = int(time.time())
        claims = {"iss": provider.issuer, "aud": "door", "iat": now, "exp": now + 60, "nonce": provider.asked["nonce"]}
        token = jwt.encode({"alg": "RS256", "kid": "one"}, claims | provider.claims, provider.signing_key)
        return self._send({"access_token": "a", "token_type": "Bearer", "id_token": token})

    def _send(self, body, status=200, **headers):
        self.send_response(status)
        for name, value in ({"Content-Type": "application/json"} | headers).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    def log_message(self, *_):
        pass
