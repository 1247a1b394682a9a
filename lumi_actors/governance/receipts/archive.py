"""A swarm's receipts and transcripts on disk, and the proof that they are intact.

The journal says which receipts there are. It takes a receipt's checksum last, so a crash can leave
one that it lacks; the next attempt sets that one aside.
"""

import contextlib
import hashlib
import json
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from lumi_actors.governance.receipts.audit import breach
from lumi_actors.governance.receipts.receipt import Json, checksum
from lumi_actors.messages.places import Places
from lumi_actors.messages.verdicts import Breach, Verdict
from lumi_actors.substrate.fs.files import replace_file

_READ_ONLY = 0o400


class DamagedReceipt(Exception):
    def __init__(self, file: Path, problem: str, name: str = "replay_integrity") -> None:
        super().__init__(f"{file} {problem}")
        self.breach = breach(name, None, str(self))


def file_name(swarm: str) -> str:
    return re.sub(r"\W+", "-", swarm).strip("-")


def swarms_on_disk(places: Places, task: str) -> set[str]:
    return {file.name.partition(".")[0] for file in places.receipts(task).glob("*.governed.*")}


class ReceiptArchive:
    def __init__(self, places: Places, task: str, swarm: str, recorded: Sequence[Verdict]) -> None:
        """`recorded` are the journal's verdicts on the swarm, oldest first."""
        self.name = file_name(swarm)
        self._folder = places.receipts(task)
        self._latest = self._file("governed.json")
        self._results = self._file("json")
        self._history = self._file("governed.history.jsonl")
        self.recorded = {verdict.attempt: verdict for verdict in recorded}

    @property
    def authoritative(self) -> Verdict | None:
        """The last sealed attempt or, with none, the last."""
        return max(reversed(self.recorded.values()), key=lambda each: each.sealed, default=None)

    def unrecorded(self) -> list[str]:
        files = self._folder.glob(f"{self.name}.governed.*.json")
        return sorted({file.name.split(".")[2] for file in files} - self.recorded.keys())

    def attempt(self, attempt: str) -> Path:
        return self._file(f"governed.{attempt}.json")

    def add_transcript(self, agent: str, data: bytes) -> str:
        """Returns the agent's id, which tells how far it had come; so no transcript is replaced."""
        file = self._transcript(agent)
        while file.exists() and file.read_bytes() != data:
            agent += "-again"
            file = self._transcript(agent)
        if not file.exists():
            replace_file(file, data, _READ_ONLY, durable=True)
        return agent

    def add(self, receipt: Json, verdict: Verdict) -> None:
        for file in map(self.attempt, self.unrecorded()):
            file.replace(file.with_suffix(".unrecorded"))
        encoded = _encoded(receipt)
        replace_file(self.attempt(verdict.attempt), encoded, _READ_ONLY, durable=True)
        self.recorded[verdict.attempt] = verdict
        replace_file(self._history, _lines(self.recorded.values()), durable=True)
        foremost = self.authoritative or verdict
        # If the sealed one is damaged, its copy is all that is left of it.
        with contextlib.suppress(DamagedReceipt):
            if foremost.attempt != verdict.attempt:
                encoded = _encoded(self.checked(foremost.attempt))
            replace_file(self._latest, encoded, durable=True)
        replace_file(self._results, _encoded(_results(receipt)), durable=True)

    def checked(self, attempt: str) -> Json:
        """The receipt, if it and its transcripts are intact. None is read without this."""
        file = self.attempt(attempt)
        receipt = _parsed(file)
        if (
            not receipt.get("replayChecksum")
            == checksum(receipt)
            == self.recorded[attempt].checksum
        ):
            raise DamagedReceipt(file, "does not match its checksum", "replay_checksum_mismatch")
        for lane in (*receipt["laneReceipts"], *receipt["probeReceipts"]):
            transcript = self._transcript(lane["agentId"])
            digest = lane["transcriptSha256"]
            if digest and hashlib.sha256(_read(transcript)).hexdigest() != digest:
                raise DamagedReceipt(transcript, "has been changed", "replay_checksum_mismatch")
        return receipt

    def damage(self, is_cut_off: bool) -> Iterator[Breach]:
        """`is_cut_off`: the last run has not ended, so it may have been writing a receipt."""
        receipts = {}
        for attempt in self.recorded:
            try:
                receipts[attempt] = self.checked(attempt)
            except DamagedReceipt as damaged:
                yield damaged.breach
        unrecorded = self.unrecorded()
        if unrecorded:
            for attempt in () if is_cut_off else unrecorded:
                yield DamagedReceipt(self.attempt(attempt), "is not in the journal").breach
        elif self.authoritative and len(receipts) == len(self.recorded):
            try:
                self._check_pointers(receipts[self.authoritative.attempt], [*receipts.values()][-1])
            except DamagedReceipt as damaged:
                yield damaged.breach

    def _check_pointers(self, authoritative: Json, newest: Json) -> None:
        agreements = {
            self._latest: _parsed(self._latest) == authoritative,
            self._results: _parsed(self._results) == _results(newest),
            self._history: _read(self._history) == _lines(self.recorded.values()),
        }
        for file, agrees in agreements.items():
            if not agrees:
                raise DamagedReceipt(file, "does not agree with the receipts")

    def _file(self, ending: str) -> Path:
        return self._folder / f"{self.name}.{ending}"

    def _transcript(self, agent: str) -> Path:
        return self._folder / self.name / "agents" / f"{file_name(agent)}.transcript.jsonl"


def _read(file: Path) -> bytes:
    try:
        return file.read_bytes()
    except OSError as error:
        raise DamagedReceipt(file, f"cannot be read: {error.strerror}") from None


def _parsed(file: Path) -> Json:
    def once_each(pairs: list[tuple[str, object]]) -> Json:
        table = dict(pairs)
        if len(table) < len(pairs):  # readers differ on which of the two counts
            raise ValueError("a key is repeated")
        return table

    try:
        return {**json.loads(_read(file), object_pairs_hook=once_each)}
    except (ValueError, TypeError, RecursionError) as error:
        raise DamagedReceipt(file, f"is not a JSON object: {error}") from None


def _encoded(value: Json) -> bytes:
    return json.dumps(value, indent=1).encode() + b"\n"


def _lines(verdicts: Iterable[Verdict]) -> bytes:
    rows = (
        {
            "attemptId": v.attempt,
            "sealed": v.sealed,
            "mergePassed": v.passed,
            "checksum": v.checksum,
        }
        for v in verdicts
    )
    return "".join(f"{json.dumps(row)}\n" for row in rows).encode()


def _results(receipt: Json) -> Json:
    fields = ("laneId", "agentId", "status", "result")
    lanes = [{key: lane[key] for key in fields} for lane in receipt["laneReceipts"]]
    return {key: receipt[key] for key in ("schemaVersion", "swarmId", "attemptId")} | {
        "lanes": lanes
    }
