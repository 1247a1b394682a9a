"""A fixed table of models, for providers whose lists do not tell.

The figures are those of LiteLLM 1.114's table. Where the price rises beyond some length of input,
the window stops there, so that the price holds. A subscription has no price for a token.
"""

from msgspec.structs import replace

from lumi_actors.messages.conversation import Price
from lumi_actors.messages.models import Model

_OPENAI = (
    Model("gpt-6.2-astra", 272_000, Price(8, 40, 0.4, 10), takes_images=True),
    Model("gpt-6.2-sol", 272_000, Price(2, 10, 0.1, 2.5), takes_images=True),
    Model("gpt-6.1-terra", 272_000, Price(1, 5, 0.05, 1.25), takes_images=True),
    Model("gpt-6-luna", 272_000, Price(0.1, 0.5, 0.01, 0.125), takes_images=True),
    Model("gpt-5.3-codex", 272_000, Price(1.75, 14, 0.175), takes_images=True),
)
_XAI = (
    Model("grok-4.7", 200_000, Price(2, 6, 0.5), takes_images=True),
    Model("grok-4.3", 200_000, Price(1.25, 2.5, 0.2), takes_images=True),
)

KNOWN: dict[str, tuple[Model, ...]] = {
    "anthropic": (
        Model("claude-fable-5-2", 1_000_000, Price(8, 40, 0.2, 10), takes_images=True),
        Model("claude-opus-5-5", 1_000_000, Price(4, 20, 0.2, 5), takes_images=True),
        Model("claude-sonnet-5-5", 1_000_000, Price(2, 10, 0.1, 2.5), takes_images=True),
        Model("claude-sonnet-4-6", 1_000_000, Price(3, 15, 0.3, 3.75), takes_images=True),
        Model("claude-haiku-4-5", 200_000, Price(1, 5, 0.1, 1.25), takes_images=True),
    ),
    "openai": _OPENAI,
    # The subscription has retired the last of them.
    "openai-codex": tuple(replace(model, price=None) for model in _OPENAI[:-1]),
    "xai": _XAI,
    "xai-oauth": tuple(replace(model, price=None) for model in _XAI),
    "cerebras": (
        Model("gpt-oss-120b", 131_072, Price(0.35, 0.75), takes_images=False),
        Model("qwen-3.8-27b", 65_536, Price(0.99, 1.49), takes_images=True),
    ),
    "cline-pass": (Model("cline-pass/qwen3.7-max", takes_images=False),),
    "qwen-token-plan": (
        Model("qwen3.7-max", 991_808, None, takes_images=False),
        Model("qwen3.7-plus", 991_808, None, takes_images=True),
    ),
    "zai": (
        Model("glm-5.3", 1_000_000, Price(1.4, 4.4, 0.26), takes_images=False),
        Model("glm-5.3-flash", 1_048_576, Price(0.15, 0.5, 0.03), takes_images=True),
        Model("glm-5.2", 1_000_000, Price(1.4, 4.4, 0.26), takes_images=False),
        Model("glm-4.7", 200_000, Price(0.6, 2.2, 0.11), takes_images=False),
    ),
    "cloudflare": (
        Model("@cf/zai-org/glm-4.7-flash", 131_072, Price(0.0605, 0.4), takes_images=False),
        Model("@cf/zai-org/glm-5.2", 262_144, Price(1.4, 4.4, 0.26), takes_images=False),
        Model("@cf/moonshotai/kimi-k2.7-code", 262_144, Price(0.95, 4, 0.19), takes_images=False),
        Model("@cf/openai/gpt-oss-120b", 128_000, Price(0.35, 0.75), takes_images=False),
    ),
}
