"""Pointing package managers at a private cache, since the person's cannot be written."""

import contextlib
import os
from pathlib import Path

from lumi_actors.execution.policy import Policy

# These hold what a project's tests run, so an empty cache would break them.
_INSTALLED_IN_CACHE = (
    *("ms-playwright", "Cypress", "puppeteer", "huggingface", "torch"),
    *("pypoetry/virtualenvs", "node/corepack", "deno"),
)
# On macOS most tools pass over XDG_CACHE_HOME, so each is named.
_FOLDER_OF_VARIABLE = {
    "npm_config_cache": "npm",
    "YARN_CACHE_FOLDER": "yarn",
    "PIP_CACHE_DIR": "pip",
    "UV_CACHE_DIR": "uv",
    "GOCACHE": "go-build",
    "CCACHE_DIR": "ccache",
    "CLANG_MODULE_CACHE_PATH": "clang",
    "GRADLE_USER_HOME": "gradle",
}
# These hold the sources that builds read, so the person's serve until something must be fetched.
_DOWNLOAD_FOLDERS = ("module cache", "/pkg/mod", "/pkg/sumdb", "/registry/", "/git/db")
_OWN_DOWNLOADS = "downloads"


def private_caches(cache: Path, seen_as: Path, network: bool) -> dict[str, str]:
    """Returns the variables to set. Commands know the folder `cache` by the path `seen_as`."""
    _link_installed(cache)
    variables = {name: str(seen_as / folder) for name, folder in _FOLDER_OF_VARIABLE.items()}
    variables["XDG_CACHE_HOME"] = str(seen_as)
    variables["UV_LINK_MODE"] = "clone"  # through a hard link, a lane could spoil the cache
    gradle = Path(os.environ.get("GRADLE_USER_HOME") or Path.home() / ".gradle")
    if os.path.isdir(gradle / "caches/modules-2"):
        variables["GRADLE_RO_DEP_CACHE"] = str(gradle / "caches")
    if network and os.path.isdir(cache / _OWN_DOWNLOADS):
        downloads = seen_as / _OWN_DOWNLOADS
        variables["CARGO_HOME"] = str(downloads / "cargo")
        variables["GOPATH"] = str(downloads / "go")
        variables["GOMODCACHE"] = str(downloads / "go/pkg/mod")
    return variables


def variables_in_place(policy: Policy) -> dict[str, str]:
    """For a sandbox that cannot move paths, where commands use private folders as they lie."""
    private = policy.private
    if not private:
        return {}
    variables = private_caches(private.cache, private.cache, policy.network)
    variables["TMPDIR"] = str(private.temporary_link)
    return variables


def allow_downloads(cache: Path, denied_output: str) -> bool:
    """Gives Cargo and Go folders of their own, if they asked. Returns whether that is new."""
    cargo = cache / _OWN_DOWNLOADS / "cargo"
    if cargo.exists() or not any(folder in denied_output for folder in _DOWNLOAD_FOLDERS):
        return False
    cargo.mkdir(parents=True)
    persons = Path(os.environ.get("CARGO_HOME") or Path.home() / ".cargo")
    for name in ("config.toml", "config", "bin"):
        if os.path.exists(persons / name):
            (cargo / name).symlink_to(persons / name)
    return True


def _link_installed(cache: Path) -> None:
    persons = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    for name in _INSTALLED_IN_CACHE:
        if os.path.isdir(persons / name):
            with contextlib.suppress(FileExistsError):
                (cache / name).parent.mkdir(exist_ok=True)
                (cache / name).symlink_to(persons / name)
