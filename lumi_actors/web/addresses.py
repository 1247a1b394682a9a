"""Where a name leads, and whether that is on the public internet."""

import asyncio
import socket
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network

import httpx

from lumi_actors.messages.errors import Refused
from lumi_actors.messages.web import ResolvedServer

LOOKUP_SECONDS = 15

_NAT64 = ip_network("64:ff9b::/96")
_GLOBAL_UNICAST = ip_network("2000::/3")
_PROTOCOL_ASSIGNMENTS = ip_network("192.0.0.0/24")  # which older Pythons mostly call global


async def target_of(text: str) -> ResolvedServer:
    url = httpx.URL(text)
    return await resolve(url.raw_host.decode(), url.port or (443 if url.scheme == "https" else 80))


async def resolve(host: str, port: int) -> ResolvedServer:
    """The system's resolver also reads the odd spellings of a number, such as 0x7f.1."""
    lookup = asyncio.to_thread(socket.getaddrinfo, host, port, type=socket.SOCK_STREAM)
    try:
        found = await asyncio.wait_for(lookup, LOOKUP_SECONDS)
    except (OSError, UnicodeError) as error:
        raise Refused(f"{host} cannot be looked up: {str(error) or 'no answer'}.") from None
    ips = tuple(dict.fromkeys(str(address[0]) for *_, address in found))
    address = f"[{host}]:{port}" if ":" in host else f"{host}:{port}"
    return ResolvedServer(address, ips, all(is_public(ip_address(ip)) for ip in ips))


def is_public(ip: IPv4Address | IPv6Address) -> bool:
    if isinstance(ip, IPv6Address):
        inner = IPv4Address(ip.packed[-4:]) if ip in _NAT64 else ip.ipv4_mapped or ip.sixtofour
        if inner:
            return is_public(inner)
    is_ordinary = ip in _GLOBAL_UNICAST if ip.version == 6 else ip not in _PROTOCOL_ASSIGNMENTS
    return is_ordinary and ip.is_global and not ip.is_multicast
