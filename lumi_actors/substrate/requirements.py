"""What LUMI needs of the machine. Each check refuses by name, before anything can go wrong."""

import os
import re
import subprocess
from functools import cache
from pathlib import Path

from lumi_actors.messages.errors import BadUsage
from lumi_actors.messages.text import one_line, readable

OLDEST_GIT = (2, 32)
_NETWORK_FILE_SYSTEMS = {
    *("nfs", "nfs4", "cifs", "smb3", "smbfs", "afpfs", "webdav", "davfs", "ftp", "afs", "ncpfs"),
    *("ceph", "ceph-fuse", "glusterfs", "lustre", "gpfs", "beegfs", "juicefs", "vboxsf", "drvfs"),
    *("sshfs", "rclone", "s3fs", "gcsfuse", "mountpoint-s3", "blobfuse2", "gvfsd-fuse"),
}


@cache
def require_git() -> str:
    """Returns its version."""
    try:
        done = subprocess.run(
            ["git", "--version"],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            start_new_session=True,  # or Ctrl-C would end it, and it would seem to be broken
        )
    except FileNotFoundError:
        raise BadUsage("Git is not installed, and LUMI needs it") from None
    said = readable(done.stdout + done.stderr)
    found = re.search(r"git version ((\d+)\.(\d+)\S*)", said)
    if done.returncode or not found:  # as macOS's stand-in does, without the developer tools
        raise BadUsage(f"Git does not work, and LUMI needs it: {one_line(said, 300)}")
    if (int(found[2]), int(found[3])) < OLDEST_GIT:
        oldest = ".".join(map(str, OLDEST_GIT))
        raise BadUsage(f"Git {found[1]} is too old; LUMI needs Git {oldest} or later")
    return found[1]


@cache
def require_local_disk(folder: Path) -> None:
    """SQLite's write-ahead log and the locks of tasks hold only within one machine."""
    if _is_on_a_block_device(folder):
        return
    import psutil  # which is slow to import

    real = folder.resolve()
    mounts = psutil.disk_partitions(all=True)
    above = [mount for mount in mounts if real.is_relative_to(mount.mountpoint)]
    # Of two at one place, the later covers the earlier.
    mount = max(reversed(above), key=lambda mount: len(mount.mountpoint), default=None)
    if mount and is_remote(mount.fstype, mount.device):
        raise BadUsage(
            f"the data folder {folder} is on a network disk ({mount.fstype}, at"
            f" {mount.mountpoint}), where its database and locks are not safe; set LUMI_HOME to a"
            " folder on a local disk"
        )


def _is_on_a_block_device(folder: Path) -> bool:
    """No network file system is. Only Linux says so, and only of a folder that exists."""
    try:
        device = folder.stat().st_dev
    except OSError:
        return False
    return os.path.exists(f"/sys/dev/block/{os.major(device)}:{os.minor(device)}")


def is_remote(file_system: str, device: str) -> bool:
    if file_system.removeprefix("fuse.") in _NETWORK_FILE_SYSTEMS:
        return True
    # FUSE on macOS has one type for all, and only the device tells: user@host:path, or a URL.
    return "fuse" in file_system and ":" in device
