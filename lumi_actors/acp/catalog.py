"""Every `_lumi/*` request, by its method."""

import msgspec

from lumi_actors.acp import job_requests as job
from lumi_actors.acp import mcp_requests as mcp
from lumi_actors.acp import project_requests as project
from lumi_actors.acp import review_requests as review
from lumi_actors.acp import setup_requests as setup
from lumi_actors.acp import task_requests as task
from lumi_actors.acp.client import Json
from lumi_actors.acp.extension import Extension
from lumi_actors.messages.errors import BadUsage

_ALL: tuple[type[Extension], ...] = (
    *(
        task.SteerRequest,
        task.Withdraw,
        task.StopRequest,
        task.Watch,
        task.Changes,
        task.RestoreRequest,
        task.Save,
        task.Favourite,
    ),
    *(setup.Configure, setup.InForce),
    *(setup.Providers, setup.SetKey, setup.Models, setup.SetRoute, setup.SetUp, setup.Storage),
    *(project.DescribeProject, project.Switch, project.Trust, project.Suggest, project.HandOff),
    *(mcp.McpList, mcp.McpTest, mcp.McpAdd, mcp.McpSet, mcp.McpRemove),
    *(job.JobChanges, job.Commit, job.UndoLane, review.CarryAmendment),
)
_BY_METHOD = {f"lumi/{kind.method}": kind for kind in _ALL}


def parsed(method: str, params: Json) -> Extension | None:
    try:
        return msgspec.convert(params, _BY_METHOD[method]) if method in _BY_METHOD else None
    except (msgspec.ValidationError, UnicodeError) as error:
        raise BadUsage(f"the parameters of _{method}: {error}") from None
