"""Keeping a workspace's data within its quotas, after each run or on request."""

import asyncio
import contextlib
import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import apsw
from msgspec import Struct

from lumi_actors.config import settings
from lumi_actors.engine import stored
from lumi_actors.messages.errors import BadUsage
from lumi_actors.messages.places import Places
from lumi_actors.messages.text import some
from lumi_actors.runtime.actor import log
from lumi_actors.substrate import retention
from lumi_actors.substrate.fs.files import remove
from lumi_actors.substrate.maintenance import StorageCleaner, StorageQuota, sizes
from lumi_actors.substrate.workspaces import is_gone


class Report(Struct, frozen=True):
    parts: dict[str, int]  # bytes
    total: int
    quota: int
    freed: int
    notes: list[str]


def storage_settings(places: Places) -> StorageQuota:
    return with_variables(settings.load(places).storage)


def with_variables(saved: StorageQuota) -> StorageQuota:
    """The environment wins over the settings."""
    switch = os.environ.get("LUMI_AUTO_MAINTENANCE", "").strip().lower()
    return StorageQuota(
        _count("LUMI_MAX_STORAGE_MB", saved.max_mb),
        _count("LUMI_MAX_TASKS", saved.max_tasks),
        switch not in ("0", "off", "false", "no") if switch else saved.auto_maintenance,
    )


def sweep_in_background(places: Places, limits: StorageQuota) -> "asyncio.Future[None]":
    """In a thread that nothing need wait for: a sweep may be cut off at any point."""
    thread = ThreadPoolExecutor(1)
    sweeping = thread.submit(_sweep_as_due, places, limits)
    thread.shutdown(wait=False)
    return asyncio.wrap_future(sweeping)


def _sweep_as_due(places: Places, limits: StorageQuota) -> None:
    """Its failure is no failure of the task."""
    if not limits.auto_maintenance:
        return
    try:
        with contextlib.closing(StorageCleaner(places, limits)) as sweep:
            sweep.as_due()
    except Exception:
        log.exception("Maintenance failed")


def cleaned(places: Places, limits: StorageQuota, action: str) -> Report:
    """The action is `quick`, `full`, or `report` for none."""
    before = sum(sizes(places).values())
    quota = limits.max_mb * 1_000_000
    notes = []
    if action != "report" and places.database.exists():
        stored.prepare(places).close()
        with contextlib.closing(StorageCleaner(places, limits)) as sweep:
            if action == "full":
                sweep.full()
            else:
                sweep.quick()
        if sweep.deleted:
            notes.append(f"Deleted these tasks, to keep to the quotas: {some(sweep.deleted, 5)}.")
        if not sweep.was_alone:
            notes.append("A task is running, so checkpoints were not packed.")
    if action == "full":
        notes += [f"Removed the data of {gone}, which is gone." for gone in _drop_orphans()]
    parts = sizes(places)
    total = sum(parts.values())
    if action != "report" and total > quota:
        notes.append("What is left is the latest task, favourites, and unfinished work.")
    return Report(parts, total, quota, max(0, before - total), notes)


def _drop_orphans() -> list[Path]:
    """Only on request and after a while: a workspace on an unplugged disk looks gone too."""
    gone = []
    for places in stored.workspaces():
        with contextlib.suppress(OSError, apsw.Error):  # another workspace's trouble is its own
            if is_gone(places) and retention.is_abandoned(places):
                remove(places.data)
                gone.append(places.workspace)
    return gone


def _count(variable: str, default: int) -> int:
    given = os.environ.get(variable, "").strip() or str(default)
    if not (given.isdecimal() and int(given[:20]) > 0):
        raise BadUsage(f"{variable} must be a whole number above 0, not {given!r}")
    return int(given[:20])
