"""The one place that builds HTTP clients: with the user's proxy and the system's certificates."""

import os
import ssl
from collections.abc import Callable, Mapping
from functools import cache
from typing import TypedDict

import httpx
from socksio import SOCKSError

from lumi_actors.messages.errors import BadUsage
from lumi_actors.runtime.proxies import proxy_for, without_password

FAILURES = (httpx.HTTPError, SOCKSError)  # httpx lets the second through

TransportMaker = Callable[[httpx.URL], httpx.AsyncBaseTransport]


class _TransportKeywords(TypedDict):
    """The way to one server, as the keywords of a transport."""

    proxy: httpx.Proxy | None
    verify: ssl.SSLContext


def client(
    url: httpx.URL, headers: Mapping[str, str] | None = None, is_direct: bool = False
) -> httpx.Client:
    """For the server of `url` alone. It follows no redirect."""
    direct = _TransportKeywords(proxy=None, verify=certificates(url.scheme))
    transport = httpx.HTTPTransport(**(direct if is_direct else _way_to(url)))
    return httpx.Client(transport=transport, headers=headers, trust_env=False)


def async_client(url: httpx.URL) -> httpx.AsyncClient:
    """For the server of `url` alone. It follows no redirect."""
    return httpx.AsyncClient(transport=async_transport(url), trust_env=False)


def async_transport(url: httpx.URL) -> httpx.AsyncHTTPTransport:
    return httpx.AsyncHTTPTransport(**_way_to(url))


def direct_transport(url: httpx.URL) -> httpx.AsyncHTTPTransport:
    """For a caller that connects to an address that it has looked up itself."""
    return httpx.AsyncHTTPTransport(verify=certificates(url.scheme))


def proxy_of(url: httpx.URL) -> str | None:
    return proxy_for(url.scheme, url.host, url.port)


@cache
def certificates(scheme: str) -> ssl.SSLContext:
    """Those of the system, and those that SSL_CERT_FILE and SSL_CERT_DIR name."""
    if scheme != "https":  # loading them is slow
        return ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    import truststore

    context = truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    file = os.environ.get("SSL_CERT_FILE") or None
    folder = os.environ.get("SSL_CERT_DIR") or None
    if file or folder:
        try:
            context.load_verify_locations(cafile=file, capath=folder)
        except OSError as error:
            raise BadUsage(
                f"SSL_CERT_FILE is {file}, which cannot be read as certificates in PEM form"
                f" ({error.strerror})"
            ) from None
    return context


def proxy_certificates(proxy: str) -> ssl.SSLContext | None:
    return certificates("https") if proxy.startswith("https:") else None


def cause_of(error: Exception, url: httpx.URL) -> str:
    """One of the `FAILURES`, in words that say where to look."""
    cause = str(error).rstrip(".") or type(error).__name__
    proxy = proxy_of(url)
    if proxy:
        cause += f" (through the proxy {without_password(proxy)})"
    if _is_untrusted(error):
        cause += (
            "; if your network has a certificate authority of its own, add it to the system's"
            " certificates or name its file in SSL_CERT_FILE"
        )
    return cause


def will_recur(error: Exception) -> bool:
    """Whether one of the `FAILURES` needs a change of set-up, rather than another try."""
    is_turned_away = isinstance(error, httpx.ProxyError) and str(error).startswith(("403", "407"))
    return is_turned_away or _is_untrusted(error)


def _is_untrusted(error: BaseException | None) -> bool:
    while error and not isinstance(error, ssl.SSLCertVerificationError):
        error = error.__cause__ or error.__context__
    return error is not None


def _way_to(url: httpx.URL) -> _TransportKeywords:
    address = proxy_of(url)
    proxy = httpx.Proxy(address, ssl_context=proxy_certificates(address)) if address else None
    return _TransportKeywords(proxy=proxy, verify=certificates(url.scheme))
