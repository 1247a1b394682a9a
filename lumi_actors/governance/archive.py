"""A swarm's receipts and transcripts on disk, and the proof that they are intact.

An attempt's transcripts are written first, then its receipt, then the files that point to it; the
journal takes its checksum last. So a crash can leave a receipt that the journal lacks, and never
the reverse.
"""

import hashlib
import json
import re
from collections.abc import Iterator, Mapping
from pathlib import Path

from lumi_actors.governance.audit import breach
from lumi_actors.governance.receipt import SCHEMA_VERSION, Json, checksum
from lumi_actors.messages.session import Places
from lumi_actors.messages.verdicts import Breach
from lumi_actors.substrate.files import replace_file

_READ_ONLY = 0o400
_INDEXED = ("attemptId", "parentAttemptId", "sealed", "replayChecksum")


class Damaged(Exception):
    def __init__(self, file: Path, problem: str, name: str = "replay_integrity") -> None:
        super().__init__(f"{file} {problem}")
        self.breach = breach(name, None, str(self))


def file_name(swarm: str) -> str:
    return re.sub(r"\W+", "-", swarm).strip("-")


def swarms_on_disk(places: Places, task: str) -> set[str]:
    return {file.name.partition(".")[0] for file in places.receipts(task).glob("*.governed.*")}


class Archive:
    def __init__(self, places: Places, task: str, swarm: str) -> None:
        self.name, self._folder = file_name(swarm), places.receipts(task)
        self.latest, self._results = self._file("governed.json"), self._file("json")
        self._history = self._file("governed.history.jsonl")

    def attempts(self) -> list[str]:
        files = self._folder.glob(f"{self.name}.governed.*.json")
        return sorted(file.name.split(".")[2] for file in files)

    def attempt(self, attempt: str) -> Path:
        return self._file(f"governed.{attempt}.json")

    def has_sealed(self) -> bool:
        try:
            return bool(load(self.latest)["sealed"])
        except Damaged:
            return False

    def add_transcript(self, agent: str, data: bytes) -> str:
        """An agent's id tells how far it had come, so its transcript never changes."""
        if not (file := self._transcript(agent)).exists():
            replace_file(file, data, _READ_ONLY, durable=True)
        return hashlib.sha256(data).hexdigest()

    def add(self, receipt: Json) -> None:
        replace_file(
            self.attempt(receipt["attemptId"]), _encoded(receipt), _READ_ONLY, durable=True
        )
        before = self._history.read_bytes() if self._history.exists() else b""
        replace_file(self._history, before + _line(receipt) + b"\n", durable=True)
        if receipt["sealed"] or not self.has_sealed():
            replace_file(self.latest, _encoded(receipt), durable=True)
        replace_file(self._results, _encoded(_results(receipt)), durable=True)

    def checked(self, attempt: str, recorded: str | None) -> Json:
        """The receipt, if it and its transcripts are intact. `recorded` is the journal's sum."""
        receipt = load(file := self.attempt(attempt))
        if receipt["attemptId"] != attempt or recorded not in (None, receipt["replayChecksum"]):
            raise Damaged(file, "is not the one that was written", "replay_checksum_mismatch")
        for lane in (*receipt["laneReceipts"], *receipt["probeReceipts"]):
            transcript, digest = self._transcript(lane["agentId"]), lane["transcriptSha256"]
            if digest and hashlib.sha256(_read(transcript)).hexdigest() != digest:
                raise Damaged(transcript, "has been changed", "replay_checksum_mismatch")
        return receipt

    def damage(self, recorded: Mapping[str, str]) -> Iterator[Breach]:
        """`recorded` has the journal's checksum of each attempt, oldest first."""
        attempts, receipts = dict.fromkeys([*recorded, *self.attempts()]), {}
        for attempt in attempts:
            try:
                receipts[attempt] = self.checked(attempt, recorded.get(attempt))
            except Damaged as damaged:
                yield damaged.breach
        try:
            if len(receipts) == len(attempts):
                self._check_pointers(receipts, list(recorded))
        except Damaged as damaged:
            yield damaged.breach

    def _check_pointers(self, receipts: Mapping[str, Json], recorded: list[str]) -> None:
        cut_off = [receipt for attempt, receipt in receipts.items() if attempt not in recorded]
        known = [receipts[attempt] for attempt in recorded]
        foremost = [receipt for receipt in known if receipt["sealed"]][-1:] or known[-1:]
        if (known or self.latest.exists()) and load(self.latest) not in foremost + cut_off:
            raise Damaged(self.latest, "is not the latest receipt")
        newest = map(_results, known[-1:] + cut_off)
        if (known or self._results.exists()) and _parsed(self._results) not in newest:
            raise Damaged(self._results, "does not agree with the receipts")
        lines = _read(self._history).splitlines() if known or self._history.exists() else []
        spare = set(map(_line, cut_off))
        if [line for line in lines if line not in spare] != list(map(_line, known)):
            raise Damaged(self._history, "does not agree with the receipts")

    def _file(self, ending: str) -> Path:
        return self._folder / f"{self.name}.{ending}"

    def _transcript(self, agent: str) -> Path:
        return self._folder / self.name / "agents" / f"{file_name(agent)}.transcript.jsonl"


def load(file: Path) -> Json:
    """No receipt is read without its checksum being verified."""
    receipt = _parsed(file)
    if receipt.get("replayChecksum") != checksum(receipt):
        raise Damaged(file, "does not match its checksum", "replay_checksum_mismatch")
    needed = {*_INDEXED, "laneReceipts", "probeReceipts"}
    if receipt.get("schemaVersion") != SCHEMA_VERSION or needed - receipt.keys():
        raise Damaged(file, f"is not a receipt of schema {SCHEMA_VERSION}")
    return receipt


def _read(file: Path) -> bytes:
    try:
        return file.read_bytes()
    except OSError as error:
        raise Damaged(file, f"cannot be read: {error.strerror}") from None


def _parsed(file: Path) -> Json:
    def once_each(pairs: list[tuple[str, object]]) -> Json:
        if len(table := dict(pairs)) < len(pairs):  # readers differ on which of the two counts
            raise ValueError("a key is repeated")
        return table

    try:
        return {**json.loads(_read(file), object_pairs_hook=once_each)}
    except (ValueError, TypeError, RecursionError) as error:
        raise Damaged(file, f"is not a JSON object: {error}") from None


def _encoded(value: Json) -> bytes:
    return json.dumps(value, indent=1).encode() + b"\n"


def _line(receipt: Json) -> bytes:
    passed = {"mergePassed": receipt["mergeGate"]["passed"]}
    return json.dumps({key: receipt[key] for key in _INDEXED} | passed).encode()


def _results(receipt: Json) -> Json:
    fields = ("laneId", "agentId", "status", "result")
    lanes = [{key: lane[key] for key in fields} for lane in receipt["laneReceipts"]]
    return {key: receipt[key] for key in ("schemaVersion", "swarmId", "attemptId")} | {
        "lanes": lanes
    }
