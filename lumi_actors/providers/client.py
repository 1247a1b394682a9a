"""What a lane uses to ask its model."""

from lumi_actors.providers.assembly import Assembly as Progress
from lumi_actors.providers.chat import ChatClient as Client
from lumi_actors.providers.chat import warm_up

__all__ = ["Client", "Progress", "warm_up"]
