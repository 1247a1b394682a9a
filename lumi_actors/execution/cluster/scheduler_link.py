"""The connection to a Dask scheduler, through which every worker is reached."""

import asyncio
import contextlib
import logging
import operator
import os
import pkgutil
import ssl
import warnings
from collections.abc import Awaitable, Callable
from importlib import metadata
from typing import Any, Self
from urllib.parse import urlsplit

import distributed
from dask.task_spec import Task
from distributed.versions import VersionMismatchWarning

from lumi_actors.execution.cluster import relay
from lumi_actors.messages.errors import BadUsage
from lumi_actors.messages.options import ClusterTls
from lumi_actors.messages.text import one_line

DASK_VERSION = metadata.version("distributed")
_ANSWER_SECONDS = 10  # for the first connection
_CLOSE_SECONDS = 2
_LARGE_WRITES = 3
_SILENCE_SECONDS = 20  # after which a scheduler counts as lost


class SchedulerLink:
    def __init__(self, client: Any) -> None:
        self._client = client
        # All workers share one line. If all were sent files at once, none might answer in time.
        self.large_writes = asyncio.Semaphore(_LARGE_WRITES)

    @classmethod
    async def connect(cls, address: str, tls: ClusterTls) -> Self:
        """`BadUsage` says why it cannot."""
        for name in ("distributed", "distributed.client"):  # each fault is raised too
            logging.getLogger(name).setLevel(logging.CRITICAL)
        warnings.simplefilter("ignore", VersionMismatchWarning)
        security = _security(address, tls)
        await _require_a_listener(address)
        client = distributed.Client(
            address,
            security=security,
            timeout=_SILENCE_SECONDS,
            asynchronous=True,
            set_as_default=False,
            direct_to_workers=False,
            name="lumi",
        )
        try:
            await asyncio.wait_for(client, _ANSWER_SECONDS)
        except Exception as error:  # whatever is at that address may answer anything
            await cls(client).close()
            cause = one_line(str(error.__cause__ or error), 200) or "it is silent"
            raise BadUsage(
                f"what listens at {address} does not answer as a Dask scheduler ({cause});"
                " check that it has started, the port, tcp:// against tls://, and the certificates"
            ) from None
        return cls(client)

    async def dask_version(self) -> str:
        """The scheduler's."""
        versions = await asyncio.wait_for(self._client.scheduler.versions(), _SILENCE_SECONDS)
        return str(versions["packages"]["distributed"])

    async def slots_by_worker(self) -> dict[str, int] | None:
        """None if the scheduler is lost."""
        if self._client.status != "running":
            return None
        with contextlib.suppress(OSError, RuntimeError):
            return dict(await asyncio.wait_for(self._client.nthreads(), _SILENCE_SECONDS))
        return None

    async def running_workers(self) -> set[str] | None:
        """Those that start tasks, as one that is paused does not. None if the scheduler is lost."""
        with contextlib.suppress(OSError, RuntimeError):
            asking = self._client.scheduler.ncores_running()
            return set(await asyncio.wait_for(asking, _SILENCE_SECONDS))
        return None

    async def call(self, worker: str, function: Callable[..., Awaitable[Any]], *given: Any) -> Any:
        """Runs beside the worker's tasks, and takes no slot."""
        answers = await self._client.run(function, *given, workers=[worker])
        return answers[worker]

    def take_slot(self, worker: str, relay_name: str, slot: int) -> Any:
        """Returns Dask's future. The function goes by its name, as a scheduler may lack LUMI."""
        name = f"{relay.__name__}:{relay.hold_slot.__name__}"
        return self._client.submit(
            operator.call,
            Task("hold", pkgutil.resolve_name, name),
            relay_name,
            slot,
            key=f"lumi-{relay_name}{slot}",
            workers=[worker],
            allow_other_workers=False,
        )

    async def close(self) -> None:
        with contextlib.suppress(Exception):
            await asyncio.wait_for(self._client.close(), _CLOSE_SECONDS)


async def _require_a_listener(address: str) -> None:
    """Dask would keep trying until its time is up."""
    place = urlsplit(address)
    try:
        async with asyncio.timeout(_ANSWER_SECONDS):
            _, writer = await asyncio.open_connection(place.hostname, place.port)
    except OSError as error:
        cause = "the connection is refused" if isinstance(error, ConnectionRefusedError) else error
        raise BadUsage(
            f"no Dask scheduler answers at {address}: {str(cause) or 'silence'}"
        ) from None
    writer.close()


def _security(address: str, tls: ClusterTls) -> Any:
    """What the settings leave out comes from Dask's own configuration."""
    if not address.startswith("tls://"):
        return False
    named = {
        "tls_ca_file": tls.authority,
        "tls_client_cert": tls.certificate,
        "tls_client_key": tls.key,
    }
    files = {name: os.path.expanduser(path) for name, path in named.items() if path}
    for path in files.values():
        if not os.path.isfile(path):
            raise BadUsage(f"cluster_tls names {path}, which is not a file")
    security = distributed.Security(require_encryption=True, **files)
    try:
        context = security.get_connection_args("client")["ssl_context"]
    except (OSError, ssl.SSLError) as error:
        raise BadUsage(f"the files of cluster_tls cannot be used: {error}") from None
    if context is None:
        raise BadUsage(f"{address} needs the settings cluster_tls.authority, .certificate and .key")
    return security
