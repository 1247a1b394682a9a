"""The roadmap's requests, which the knowledge actor serves. It keeps no state of a roadmap."""

import asyncio
from collections.abc import Callable
from datetime import date
from typing import TypeVar

from lumi_actors.messages import roadmap_requests as asked
from lumi_actors.messages.errors import Refused
from lumi_actors.messages.request import handles
from lumi_actors.messages.roadmap import PATCHES
from lumi_actors.roadmap import patches, reports
from lumi_actors.roadmap.document import Document
from lumi_actors.roadmap.reconcile import NOT_COMPLETING, SMUGGLED, reconcile
from lumi_actors.roadmap.survey import RoadmapSurvey
from lumi_actors.runtime.standby import Standby

T = TypeVar("T")


class RoadmapRequests(Standby):
    @handles
    async def roadmap_report(self, request: asked.GetRoadmapReport) -> str:
        return await self._surveyed(
            request.source, lambda survey: reports.report(survey, request.action, request.items)
        )

    @handles
    async def roadmap_excerpt(self, request: asked.GetRoadmapExcerpt) -> str:
        return await self._surveyed(
            request.source, lambda survey: reports.excerpt(survey, request.items, request.is_root)
        )

    @handles
    async def judge_roadmap(self, request: asked.JudgeRoadmap) -> asked.RoadmapVerdict:
        return await self._surveyed(request.source, RoadmapSurvey.gated)

    @handles
    async def fill_roadmap(self, request: asked.DraftRoadmap) -> bytes:
        return await self._surveyed(request.source, RoadmapSurvey.filled)

    @handles
    async def claim_offer(self, request: asked.ClaimRoadmapOffer) -> bool:
        try:
            self.spec.places.knowledge.mkdir(exist_ok=True)
            (self.spec.places.knowledge / "roadmap-offered").touch(exist_ok=False)
        except OSError:  # an offer that cannot be remembered would be made for ever
            return False
        return True

    @handles
    async def vet_entry(self, request: asked.VetRoadmapEntry) -> str:
        entry = request.entry
        if patches.smuggles(entry):
            raise Refused(SMUGGLED)
        patches.vet(await asyncio.to_thread(Document, request.snapshot.text.encode()), entry)
        if entry.kind not in PATCHES:
            return "Noted."
        if entry.kind == "mark_complete" and not self.spec.options.roadmap.completion_update:
            return f"{NOT_COMPLETING} The user will be shown your proposal."
        return "Proposed. It is decided when all lanes have completed."

    @handles
    async def reconcile_patches(self, request: asked.ReconcilePatches) -> asked.Reconciliation:
        may_complete = self.spec.options.roadmap.completion_update
        return await asyncio.to_thread(reconcile, request, may_complete, date.today())

    async def _surveyed(self, source: asked.RoadmapSource, use: Callable[[RoadmapSurvey], T]) -> T:
        return await asyncio.to_thread(
            lambda: use(RoadmapSurvey(self.spec.places.workspace, source))
        )
