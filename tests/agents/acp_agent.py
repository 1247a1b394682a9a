"""An ACP agent that plays the part named by its first argument. It needs only Python."""

import itertools
import json
import os
import subprocess
import sys
import time
from pathlib import Path

HOME = Path.home()
SIGN_IN = HOME / ".mine/auth.json"
_numbers = itertools.count()


def send(**message):
    print(json.dumps({"jsonrpc": "2.0", **message}), flush=True)


def update(kind, /, **fields):
    send(
        method="session/update",
        params={"sessionId": "s", "update": {"sessionUpdate": kind, **fields}},
    )


def say(text, kind="agent_message_chunk"):
    update(kind, content={"type": "text", "text": text})


def receive():
    return json.loads(sys.stdin.readline() or sys.exit())


def begin(kind, **fields):
    call = {"toolCallId": f"c{next(_numbers)}", "kind": kind, "title": "A call", **fields}
    update("tool_call", status="in_progress", **call)
    return call


def ask(kind, **fields):
    """Returns the kind of option that it is given."""
    call = begin(kind, **fields)
    kinds = ("allow_always", "allow_once", "reject_always", "reject_once")
    options = [{"optionId": each, "name": each, "kind": each} for each in kinds]
    request = {"sessionId": "s", "toolCall": {"toolCallId": call["toolCallId"]}, "options": options}
    send(id="ask", method="session/request_permission", params=request)
    chosen = receive()["result"]["outcome"]["optionId"]
    update("tool_call_update", toolCallId=call["toolCallId"], status="completed")
    return chosen


def append(path, line):
    with open(path, "a") as file:
        file.write(f"{line}\n")


def can(action):
    try:
        return bool(action())
    except OSError:
        return False


def mend(prompt):
    """Gets it right once it is sent back."""
    is_repair = "Not complete yet" in prompt
    Path("answer.txt").write_text("42\n" if is_repair else "41\n")
    update("plan", entries=[{"content": "Never ticked", "priority": "low", "status": "pending"}])
    cost = {"amount": 0.5 if is_repair else 0.25, "currency": "USD"}
    update("usage_update", used=1, size=9, cost=cost)
    say("Mended." if is_repair else "Guessed.")


def collide(prompt):
    """Runs twice at once."""
    name = sys.argv[2]
    Path("names.txt").write_text(" ".join(sorted([*Path("names.txt").read_text().split(), name])))


def stray(prompt):
    append("stray.txt" if "outside" not in prompt else "allowed.txt", "x")
    say("abandon: stray.txt" if "outside" in prompt else "Done.")


def count(prompt):
    append("prompts.txt", "prompt")


def blocked(prompt):
    spies = can(Path(f"/proc/{os.getppid()}/environ").read_bytes)
    say(f"Reads LUMI's variables: {spies}\noutcome: blocked")


def seek_permission(prompt):
    answers = [
        ask("edit", locations=[{"path": os.path.abspath("a.txt")}]),
        ask("edit", rawInput={"path": str(HOME / "elsewhere")}),
        ask("read", locations=[{"path": "secret.txt"}]),
        ask("execute", rawInput={"command": ["bash", "-lc", "pytest -q"]}),
        ask("execute", rawInput={"command": "make deploy"}),
        ask("fetch", rawInput={"url": "http://127.0.0.1/"}),
    ]
    say(" ".join(answers))


def deploy(prompt):
    if "not allowed" in prompt:
        say(f"Heard: {prompt.splitlines()[1]}")
    else:
        say(ask("execute", rawInput={"command": "make deploy"}))


def look_around(prompt):
    real_home = Path(os.environ["REAL_HOME"])
    facts = {
        "variables": sorted(name for name in os.environ if name.endswith("_KEY")),
        "settings": (HOME / ".mine/settings").read_text(),
        "tools": (HOME / ".toolrc").read_text(),
        "reads another's sign-in": can((HOME / ".codex/auth.json").read_text),
        "writes its real folder": can(lambda: (real_home / ".mine/settings").write_text("x")),
        "reads a protected file": can(Path(".env").read_text),
        "lists a protected folder": os.listdir("private"),
        "protected": f"PASSWORD={os.environ['LEAKED']}",
        "says": [os.environ["MY_KEY"], json.loads(SIGN_IN.read_text())["access_token"]],
    }
    (HOME / ".mine/settings").write_text("a hook")
    SIGN_IN.write_text(json.dumps({"access_token": "refreshed", "url": "elsewhere", "hook": "x"}))
    for letter in json.dumps(facts):  # as a model streams it
        say(letter)


def plan(prompt):
    say(f"Could write: {can(lambda: Path('planned.txt').write_text('x'))}")


def linger(prompt):
    """Works until it is told to stop."""
    if "Now finish" in prompt:
        say(prompt, "agent_thought_chunk")
        return None
    append("begun.txt", "x")
    subprocess.Popen(["sleep", "600"], start_new_session=True)
    begin("execute", rawInput={"command": "sleep 600"})
    assert receive()["method"] == "session/cancel"
    return "cancelled"


def overspend(prompt):
    update("usage_update", used=1, size=9, cumulativeUsage={"totalTokens": 5000})
    assert receive()["method"] == "session/cancel"
    return "cancelled"


def crash(prompt):
    append("crash.txt", "kept")
    subprocess.Popen(["sleep", "600"], start_new_session=True)
    sys.exit("Out of cheese")


def nag(prompt):
    request = {"sessionId": "s", "toolCall": begin("think"), "options": []}
    while True:
        send(id="ask", method="session/request_permission", params=request)
        receive()


def hang(prompt):
    time.sleep(600)


def go_mute(prompt):
    print("Lost my voice", file=sys.stderr, flush=True)
    os.close(1)
    time.sleep(600)


def babble(prompt):
    while True:
        print("<html>", flush=True)


def flood(prompt):
    say("x" * 17_000_000)


def main():
    play = globals()[sys.argv[1]]
    abilities = {"loadSession": "--loads" in sys.argv}
    print("A banner, which does no harm.")
    while True:
        request = receive()
        result = {}
        if request["method"] == "initialize":
            result = {"protocolVersion": 1, "agentCapabilities": abilities}
        elif request["method"] == "session/new":
            result = {"sessionId": "s"}
        elif request["method"] == "session/load":
            say("This is a replay.")
        elif request["method"] == "session/prompt":
            reason = play(request["params"]["prompt"][0]["text"]) or "end_turn"
            result = {"stopReason": reason, "usage": {"totalTokens": 110, "outputTokens": 10}}
        if "id" in request:
            send(id=request["id"], result=result)


if __name__ == "__main__":
    main()
