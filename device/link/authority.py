"""The site's own certificate authority. It signs nothing but the hub's certificate, and a join token pins it."""

import fcntl
import hashlib
import ssl
import tempfile
from collections.abc import Iterable
from datetime import timedelta
from ipaddress import ip_address

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.x509.oid import ExtendedKeyUsageOID

from device.site.clock import utc_now
from device.site.folder import Site
from device.site.locks import lock_file
from device.site.private_files import write_private
from pipeline.errors import Fault

_PEM = serialization.Encoding.PEM
_AUTHORITY_DAYS, _CERTIFICATE_DAYS = 50 * 365, 90


def authority_pem(site: Site) -> str:
    """It is made when it is first wanted."""
    return _authority(site)[1].public_bytes(_PEM).decode()


def fingerprint(pem: str) -> str:
    return hashlib.sha256(ssl.PEM_cert_to_DER_cert(pem)).hexdigest()[:40]


def load_certificate(context: ssl.SSLContext, site: Site, hosts: Iterable[str]) -> None:
    """A new one, for these names and addresses."""
    authority_key, authority = _authority(site)
    key = ec.generate_private_key(ec.SECP256R1())
    certificate = (
        _draft("facegate hub", authority.subject, key, _CERTIFICATE_DAYS)
        .add_extension(x509.SubjectAlternativeName([_named(host) for host in sorted(set(hosts))]), critical=False)
        .add_extension(x509.ExtendedKeyUsage([ExtendedKeyUsageOID.SERVER_AUTH]), critical=False)
        .add_extension(x509.AuthorityKeyIdentifier.from_issuer_public_key(authority_key.public_key()), critical=False)
        .sign(authority_key, hashes.SHA256())
    )
    with tempfile.NamedTemporaryFile(dir=site.keys_folder, prefix=".draft-") as file:
        file.write(_key_pem(key) + certificate.public_bytes(_PEM))
        file.flush()
        context.load_cert_chain(file.name)


def _authority(site: Site) -> tuple[ec.EllipticCurvePrivateKey, x509.Certificate]:
    """Its key and its certificate lie in one file, so that neither is ever without the other."""
    file = site.authority_key_file
    with lock_file(site.keys_folder / ".hub.lock") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not file.exists():
            if site.authority_file.exists():
                raise Fault(f"{file} is missing, and no gate would trust a new one. Bring it back from a backup.")
            write_private(file, _new_authority())
        try:
            key = serialization.load_pem_private_key(file.read_bytes(), None)
            certificate = x509.load_pem_x509_certificate(file.read_bytes())
        except ValueError:
            raise Fault(f"{file} is damaged. Bring it back from a backup.") from None
        if not site.authority_file.exists():
            write_private(site.authority_file, certificate.public_bytes(_PEM))
    assert isinstance(key, ec.EllipticCurvePrivateKey)
    return key, certificate


def _new_authority() -> bytes:
    key, name = ec.generate_private_key(ec.SECP256R1()), f"facegate site {x509.random_serial_number():x}"[:30]
    usage = x509.KeyUsage(False, False, False, False, False, True, True, False, False)  # certificates and lists alone
    certificate = (
        _draft(name, _name(name), key, _AUTHORITY_DAYS)
        .add_extension(x509.BasicConstraints(ca=True, path_length=0), critical=True)
        .add_extension(usage, critical=True)
        .sign(key, hashes.SHA256())
    )
    return _key_pem(key) + certificate.public_bytes(_PEM)


def _draft(name: str, issuer: x509.Name, key: ec.EllipticCurvePrivateKey, days: int) -> x509.CertificateBuilder:
    begins, ends = utc_now() - timedelta(days=1), utc_now() + timedelta(days=days)
    builder = x509.CertificateBuilder(issuer, _name(name), key.public_key(), x509.random_serial_number(), begins, ends)
    return builder.add_extension(x509.SubjectKeyIdentifier.from_public_key(key.public_key()), critical=False)


def _name(name: str) -> x509.Name:
    return x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, name)])


def _named(host: str) -> x509.GeneralName:
    try:
        return x509.IPAddress(ip_address(host))
    except ValueError:
        return x509.DNSName(host.encode("idna").decode())


def _key_pem(key: ec.EllipticCurvePrivateKey) -> bytes:
    return key.private_bytes(_PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
