"""Runs code-server with the built extension, and drives it as a person would."""

import contextlib
import json
import os
import re
import shutil
import signal
import subprocess
from pathlib import Path
from urllib.parse import quote

from playwright.sync_api import expect

from harness import COMMAND, until

VSIX = Path(__file__).parents[1] / "dist" / "lumi.vsix"
SETTINGS = {
    "chat.disableAIFeatures": True,
    "comments.openView": "never",
    "editor.quickSuggestions": {"other": "off"},
    "extensions.autoCheckUpdates": False,
    "extensions.ignoreRecommendations": True,
    "files.autoSave": "off",
    "git.enabled": False,
    "json.schemaDownload.enable": False,
    "remote.autoForwardPorts": False,
    "telemetry.telemetryLevel": "off",
    "terminal.integrated.gpuAcceleration": "off",  # so that its text is in the page
    "terminal.integrated.hideOnStartup": "always",  # a new shell would take the focus
    "workbench.enableExperiments": False,
    "workbench.hover.delay": 600_000,  # a tooltip would cover buttons
    "workbench.secondarySideBar.defaultVisibility": "hidden",
    "workbench.startupEditor": "none",
}
PASTE = """async (box) => {
    const canvas = new OffscreenCanvas(8, 8);
    canvas.getContext("2d").fillRect(0, 0, 8, 8);
    const clipboardData = new DataTransfer();
    clipboardData.items.add(new File([await canvas.convertToBlob()], "a.png", {type: "image/png"}));
    box.dispatchEvent(new ClipboardEvent("paste", {clipboardData, bubbles: true}));
}"""


def program(name):
    found = shutil.which(name)
    assert found, f"{name} must be on PATH"
    return found


@contextlib.contextmanager
def code_server(project):
    """Yields the address of the project's window."""
    server = Path(program("code-server"))
    data = project.scratch / "code"
    for level, settings in {"User": SETTINGS, "Machine": {"lumi.path": COMMAND}}.items():
        (data / level).mkdir(parents=True)
        (data / level / "settings.json").write_text(json.dumps(settings))
    # conda-forge's code-server needs the Node.js that lies beside it.
    path = f"{server.parent}{os.pathsep}{project.env['PATH']}"
    env = project.env | {"PATH": path, "EXTENSIONS_GALLERY": "{}"}
    words = [server, "--user-data-dir", data, "--extensions-dir", data / "extensions"]
    shutil.copy(VSIX, data)
    subprocess.run([*words, "--install-extension", data / VSIX.name], env=env, check=True)
    words += ["--bind-addr", "127.0.0.1:0", "--auth", "none", "--disable-telemetry"]
    words += ["--disable-update-check", "--disable-proxy", "--disable-workspace-trust"]
    log = project.scratch / "code-server.log"
    with log.open("w") as out:
        process = subprocess.Popen(words, env=env, stdout=out, stderr=out, start_new_session=True)
    try:
        address = until(lambda: re.search(r"listening on (http://\S+/)", log.read_text()))[1]
        yield f"{address}?folder={quote(str(project.root))}"
    finally:
        os.killpg(process.pid, signal.SIGKILL)
        process.wait()
        project.kill_all()


def _webview(page, which):
    return page.frame_locator(f"iframe.webview{which}").frame_locator("#active-frame")


class Workbench:
    def __init__(self, page):
        self.page = page
        self.chat = _webview(page, "[src*='purpose=webviewView']")
        self.board = _webview(page, ":not([src*='purpose=webviewView'])")
        self.message = self.chat.get_by_label("Message", exact=True)
        self.log = self.chat.get_by_role("log")
        self.approval = self.chat.get_by_role("region", name="Approval")
        self.suggestions = self.chat.get_by_role("listbox").get_by_role("option")
        self.proposal = page.locator(
            ".editor.modified [data-uri^=lumi-proposed], .editor.modified[data-uri^=lumi-proposed]"
        )
        self.dialog = page.locator(".monaco-dialog-box")

    def button(self, name):
        return self.chat.get_by_role("button", name=name, exact=True)

    def switch(self, name):
        return self.chat.get_by_role("switch", name=name, exact=True)

    def paste_an_image(self):
        self.message.evaluate(PASTE)
        expect(self.chat.get_by_alt_text("Attachment 1")).to_be_visible()

    def title_button(self, name):
        self.page.locator(".part.sidebar").get_by_role("button", name=name).click()

    def new_task(self):
        self.title_button("New Task")
        self.wait_for("new")
        expect(self.message).to_be_focused()

    def send(self, text):
        self.message.fill(text)
        self.message.press("Enter")

    def wait_for(self, status):
        expect(self.chat.locator("main")).to_have_attribute("data-status", status)

    def finishes(self, result="Done."):
        expect(self.log.locator(".result").last).to_have_text(result)
        self.wait_for("completed")

    def pick(self, label):
        rows = self.page.locator(".quick-input-list .monaco-list-row")
        rows.filter(has_text=label).first.click()

    def command(self, name):
        self.page.locator(".command-center-center").click()
        self.page.locator(".quick-input-box input").fill(f">{name}")
        self.pick(name)

    def confirm(self, button):
        self.dialog.get_by_role("button", name=button, exact=True).click()

    def editor(self, name):
        return self.page.locator(f'.monaco-editor[data-uri^=vscode-remote][data-uri$="/{name}"]')

    def open(self, path):
        name = Path(path).name
        self.page.locator(".command-center-center").click()
        self.page.locator(".quick-input-box input").fill(path)
        self.pick(name)
        expect(self.editor(name)).to_be_visible()

    def press(self, editor, keys):
        editor.locator(".view-line").last.click()
        self.page.keyboard.press(keys)

    def append(self, editor, text):
        self.press(editor, "Control+End")
        self.page.keyboard.type(text)
        expect(editor).to_contain_text(text)
