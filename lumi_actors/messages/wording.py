"""Advice for wherever the person is: options at a terminal, and settings and buttons in VS Code.

Every process serves one front end, so it is told once. Do not call these at import time.
What a run says is journalled, and another front end may show it, so it must be an `Advice`.
"""

import importlib.util
import re
import shlex
import sys

_is_for_editor = False
_ALL_ADVICE: list["Advice"] = []


def word_for_editor(is_for_editor: bool) -> None:
    global _is_for_editor
    _is_for_editor = is_for_editor


def worded(*, terminal: str, editor: str) -> str:
    return editor if _is_for_editor else terminal


def option(flag: str) -> str:
    """Such as `--max-turns`, if VS Code has a setting of the same name."""
    first, *others = flag.removeprefix("--").split("-")
    name = first + "".join(word.title() for word in others)
    return worded(terminal=flag, editor=f"the setting lumi.{name}")


class Advice:
    """Words that the journal keeps, so that an editor may come to show what a terminal was told.

    `{}` stands for words that vary. The editor's may leave out the last of them, or all.
    """

    def __init__(self, *, terminal: str, editor: str) -> None:
        self.terminal = terminal
        self.editor = editor
        _ALL_ADVICE.append(self)

    def given(self, *words: object) -> str:
        return worded(terminal=self.terminal, editor=self.editor).format(*words)

    def reworded(self, text: str) -> str:
        pattern = r"([^`\n]{1,300}?)".join(map(re.escape, self.terminal.split("{}")))
        return re.sub(pattern, lambda found: self.editor.format(*found.groups()), text)


def _raising(flag: str, setting: str) -> Advice:
    return Advice(
        terminal=f"resume with a larger {flag}", editor=f"raise the setting {setting} and resume"
    )


MORE_TOKENS = _raising("--max-tokens", "lumi.maxTokens")
MORE_MONEY = _raising("--max-cost", "lumi.maxCost")
MORE_TURNS = _raising("--max-turns", "lumi.maxTurns")
MORE_TIME = _raising("--timeout", "lumi.timeout")
MORE_TIME_TO_CHECK = _raising("--check-timeout", "lumi.checkTimeout")
COST_LIMIT = Advice(terminal="--max-cost leaves out", editor="The limit on cost leaves out")
NO_PRICE = Advice(
    terminal="what a reply cost; give --price",
    editor="what a reply cost; clear the setting lumi.maxCost, and use lumi.maxTokens",
)
TRUST = Advice(
    terminal="Review with `lumi-swarm trust`, or give --trust.",
    editor="Review and trust that on the Project page.",
)
TRUST_ANEW = Advice(terminal="until `lumi-swarm trust`", editor="until you trust it anew")
UNCONFINE = Advice(
    terminal="`lumi-swarm doctor` says how to get one, and `--sandbox off`",
    editor="Setting lumi.sandbox to off",
)
AGENT_UNCONFINED = Advice(
    terminal="An outside agent then needs `--approve unconfined`",
    editor="An outside agent then needs lumi.sandbox to be off",
)
BUILD_FIRST = Advice(
    terminal="in the check, or with --setup", editor="in the check, or with the setting lumi.setup"
)
LEAVE_THE_CLUSTER = Advice(
    terminal="Resume once it is back, or with `--cluster off`.",
    editor="Resume once it is back, or set lumi.cluster to off.",
)
SEND_TO_THE_CLUSTER = Advice(
    terminal="To send such a file, name it with --cluster-file.",
    editor="To send such a file, name it in the setting lumi.clusterFile.",
)
LARGER_WINDOW = Advice(
    terminal="a larger model or --context-window",
    editor="a larger model or the setting lumi.contextWindow",
)
SWITCH_BACK = Advice(
    terminal="Switch back and resume, or continue on {} with `lumi-swarm resume --here`.",
    editor="Switch back and resume, or start a new task here.",
)
REPEATING = Advice(
    terminal="the same call of {} keeps failing.",
    editor="the model keeps repeating a step that fails.",
)
SIGN_IN = Advice(
    terminal="run `lumi-swarm auth login {}`", editor="use Sign in under Set Up Models"
)
ENTER_KEY = Advice(terminal="run `lumi-swarm auth set {}`", editor="enter it under Set Up Models")
ENTER_SERVERS_KEY = Advice(
    terminal="run `lumi-swarm auth set {} --base-url {}`", editor=ENTER_KEY.editor
)
SET_IN_FILE = Advice(
    terminal="run `lumi-swarm config set {} VALUE`", editor="set {} in LUMI's settings file"
)
UNSET_IN_FILE = Advice(
    terminal="run `lumi-swarm config unset {}`", editor="remove it from LUMI's settings file"
)
UNKNOWN_PRICE = Advice(
    terminal="--max-cost cannot be kept, since the price of {} is not known; give it with"
    " --price IN,OUT in US dollars for a million tokens, or use --max-tokens",
    editor="the setting lumi.maxCost cannot be kept, since the price of {} is not known;"
    " give it in LUMI's settings file, or use the setting lumi.maxTokens",
)
SET_UP_A_MODEL = Advice(
    terminal="set OPENROUTER_API_KEY, ANTHROPIC_API_KEY or OPENAI_API_KEY, or store a key with"
    " `lumi-swarm auth set PROVIDER` (`lumi-swarm auth` lists them all). For a local model give"
    " --provider ollama, lmstudio or llamacpp, and for any Chat Completions server --base-url"
    " and --model",
    editor="choose one under Set Up Models",
)
URL_NEEDS_MODEL = Advice(terminal="--base-url needs --model", editor="a base URL needs a model")
NEEDS_DEPLOYMENT = Advice(
    terminal="needs --model, with the name of your deployment",
    editor="needs the name of your deployment as its model",
)
FIND_THE_SERVER = Advice(
    terminal="give --base-url if it is elsewhere, or --model",
    editor="give its base URL or a model under Set Up Models",
)
CHOOSE_A_MODEL = Advice(
    terminal="give --model; `lumi-swarm models --provider {}` lists them",
    editor="choose a model under Set Up Models",
)
NEEDS_URL = Advice(terminal="needs --base-url, or", editor="needs the base URL, or")
BRING_BACK = Advice(
    terminal="with `lumi-swarm apply --lane {}`, and resume;"
    " or go on without it with `lumi-swarm resume --here`.",
    editor="by sending /apply {}, and resume.",
)
GIVE_A_PROMPT = Advice(terminal="Give it one with `resume --message`.", editor="Send one.")
RETRY_REPAIRS = Advice(terminal="`retry` can repair it", editor="Retry can repair it")
ADD_THE_BUILD = Advice(
    terminal="to the check or to --setup", editor="to the check or to the setting lumi.setup"
)
SET_ENCODING = Advice(
    terminal="encoding with --encoding", editor="encoding with the setting lumi.encoding"
)
OUTPUT_OF_THE_CHECK = Advice(
    terminal="the output of --verify", editor="the output of the setting lumi.verify"
)
APPROVE_OUTSIDE = Advice(
    terminal="needs --approve outside", editor="needs outside in the setting lumi.approve"
)
NETWORK_STAYS_ON = Advice(
    terminal="--no-network cannot be met",
    editor="turning the setting lumi.network off cannot be met",
)
SANDBOX_IS_MISSING = Advice(
    terminal="--sandbox require cannot be met", editor="the setting lumi.sandbox cannot be met"
)
TRUST_AGAIN = Advice(
    terminal="run `lumi-swarm trust` again", editor="trust it again on the Project page"
)
DELETE_AND_TRUST = Advice(
    terminal="delete it, and run `lumi-swarm trust`",
    editor="delete it, and trust the workspace again on the Project page",
)
SEE_LEASES = Advice(terminal="leased. See `lumi-swarm leases`.", editor="leased.")
SET_BROWSER = Advice(
    terminal="run `lumi-swarm config set web.browser PATH`", editor="set lumi.web.browser"
)
SET_SEARCH = Advice(
    terminal="run `lumi-swarm config set web.search SERVICE`,"
    " with searxng (and set web.search_url)",
    editor="set lumi.web.search to searxng (and set lumi.web.searchUrl)",
)
SET_SEARCH_URL = Advice(
    terminal="run `lumi-swarm config set web.search_url URL`", editor="set lumi.web.searchUrl"
)
# Only in the journals of earlier releases.
ASKS_AGAIN = Advice(terminal="`resume` asks again", editor="Resume asks again")


def reworded(text: str) -> str:
    """For a notice or a failure from the journal, of a run that may have been at a terminal."""
    if _is_for_editor:
        for advice in _ALL_ADVICE:
            text = advice.reworded(text)
    return text


def install_command(extra: str) -> str:
    """Names the interpreter, since the editor keeps LUMI in an environment of its own."""
    wanted = f"lumi-actors[{extra}]"
    if importlib.util.find_spec("pip") is None:  # as after `uv tool install`
        return shlex.join(["uv", "pip", "install", "--python", sys.executable, wanted])
    return shlex.join([sys.executable, "-m", "pip", "install", wanted])


def how_to_trust() -> str:
    return worded(terminal="with `lumi-swarm trust`", editor="on the Project page")
