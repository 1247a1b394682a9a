"""The one owner of a view. Each has a thread, so one lane's slow work holds up no other."""

from collections.abc import Awaitable, Callable, Coroutine, Sequence
from functools import wraps
from pathlib import Path
from typing import Any, Concatenate, Generic, ParamSpec, TypeVar

from lumi_actors.execution.sandbox import Sandbox
from lumi_actors.execution.site import Site
from lumi_actors.host_bridge.hooks.pins import changed_files
from lumi_actors.host_bridge.views.view import View
from lumi_actors.messages import host
from lumi_actors.messages.customization import Hook
from lumi_actors.messages.errors import Refused
from lumi_actors.runtime.thread_actor import ThreadActor, on_thread

A = TypeVar("A", bound="ViewActor[View]")
P = ParamSpec("P")
T = TypeVar("T")
V = TypeVar("V", bound=View, covariant=True)


def after_commands(
    method: Callable[Concatenate[A, P], T],
) -> Callable[Concatenate[A, P], Coroutine[Any, Any, T]]:
    """As `on_thread`, for a method that must see the view as commands have left it."""
    threaded = on_thread(method)

    @wraps(method)
    async def call(actor: A, /, *args: P.args, **kwargs: P.kwargs) -> T:
        try:
            await actor.catch_up()
            return await threaded(actor, *args, **kwargs)
        except (PermissionError, IsADirectoryError, NotADirectoryError) as error:
            raise Refused(f"{error.strerror}: {error.filename}") from None

    return call


class ViewActor(ThreadActor, Generic[V]):
    # Takes in what commands have changed. The view's runner sets it, since it runs them.
    catch_up: Callable[[], Awaitable[None]]

    def __init__(self, view: V) -> None:
        super().__init__()
        self.spec = view.spec
        self.is_shared = view.is_shared
        self._view = view

    @after_commands
    def read(self, request: host.ReadFile) -> host.File:
        return self._view.read(request.path, request.to_write, request.follow)

    @after_commands
    def write(self, request: host.WriteFiles) -> bool:
        return self._view.write(request.key, request.writes, request.lease)

    @after_commands
    def listing(self, request: host.ListFiles) -> list[str]:
        return self._view.listing(request.path, request.recursive, request.limit)

    @after_commands
    def resolve(self, given: str) -> str:
        return self._view.resolve(given)

    @after_commands
    def searchable(self, path: str) -> Path | None:
        return self._view.searchable(path)

    @after_commands
    def hidden(self, request: host.FindHidden) -> list[str]:
        return self._view.hidden(request.words, request.in_history)

    @after_commands
    def took_effect(self, key: str) -> bool:
        return self._view.took_effect(key)

    @after_commands
    def note_effect(self, key: str) -> bool:
        return self._view.note_effect(key)

    @after_commands
    def changed_hook_files(self, hooks: Sequence[Hook]) -> list[list[str]]:
        return [list(changed_files(self._view, hook)) for hook in hooks]

    # The rest are the runner's steps around a command.

    @on_thread
    def site(self, sandbox: Sandbox) -> Site:
        return self._view.site(sandbox)

    @on_thread
    def begin_command(self, key: str | None, text: str) -> bool:
        return self._view.begin_command(key, text)

    @on_thread
    def collect(self, keep: bool, is_final: bool) -> None:
        self._view.collect(keep, is_final)

    @on_thread
    def finish_set_up(self) -> None:
        self._view.finish_set_up()

    @on_thread
    def unlock_dependencies(self) -> bool:
        return self._view.unlock_dependencies()

    @on_thread
    def close(self) -> None:
        self._view.close()
