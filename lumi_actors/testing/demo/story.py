"""The demo's job, and what its scripted model says."""

import json
import shlex
import time
from collections.abc import Callable
from pathlib import Path

from lumi_actors.testing.scripted_model import (
    Script,
    ScriptedModel,
    ScriptedReply,
    edit,
    finish,
    read,
    shell,
    write,
)

SAMPLE = Path(__file__).with_name("sample")
TESTS = ("-B", "-m", "unittest")
BRANCH = "pricing"

_PAUSE = 0.6  # seconds for each reply, so that there is time to watch
_LANES = {
    "discount": ("Take 10% off orders of $100 or more.", []),
    "shipping": ("Add $5 for shipping to orders under $50.", []),
    "labels": ("Show prices with two decimals.", []),
    "readme": ("Write a README with the pricing rules.", ["discount", "shipping"]),
}
_LAST_ENTRY = "- Add `subtotal`."
_LAST_ASSERTION = "        self.assertEqual(shop.subtotal([250, 199]), 449)"
_DISCOUNTED = """\
    amount = subtotal(prices)
    return amount * 9 // 10 if amount >= 10_000 else amount"""
_SHIPPED = """\
    amount = subtotal(prices)
    return amount + 500 if amount < 5_000 else amount"""


def job(python: str) -> str:
    lines = [f"verify = {json.dumps(shlex.join([python, *TESTS]), ensure_ascii=False)}"]
    for name, (prompt, needs) in _LANES.items():
        keys = {"id": name, "model": name, "prompt": prompt, "depends_on": needs}
        lines += ["[[lane]]", *(f"{key} = {json.dumps(value)}" for key, value in keys.items())]
    return "\n".join(lines)


def cast(model: ScriptedModel, has_discount_landed: Callable[[], bool]) -> None:
    def discount() -> Script:
        yield read("shop.py")
        yield edit("shop.py", "    return subtotal(prices)", _DISCOUNTED)
        yield _add_test("large_order", "total([20_000]), 18_000")
        yield _add_entry("Take 10% off large orders.")
        yield finish("Orders of $100 or more get 10% off.")

    def shipping() -> Script:
        yield read("shop.py")
        yield edit("shop.py", "    return subtotal(prices)", _SHIPPED)
        yield _add_test("small_order", "total([1_000]), 1_500")
        yield _add_entry("Charge for shipping small orders.")
        deadline = time.monotonic() + 50
        # Finishing second makes this the lane that meets the conflict.
        while not has_discount_landed() and time.monotonic() < deadline:
            time.sleep(0.1)
        yield finish("Orders under $50 pay $5 for shipping.")
        both = "    amount = subtotal(prices)\n    if amount < 5_000:\n        return amount + 500"
        yield edit("shop.py", "    amount = subtotal(prices)", both)
        yield finish("Orders under $50 pay $5; the discount stays.")

    def labels() -> Script:
        yield shell("grep -n label *.py")
        yield edit("shop.py", '    return f"${cents / 100}"', '    return f"${cents / 100:.2f}"')
        yield _add_test("two_decimals", 'label(450), "$4.50"')
        yield _add_entry("Show two decimals.")
        yield finish("Prices show two decimals.")

    def readme() -> Script:
        yield read("shop.py")
        yield write("README.md", "# Shop\n\n- Under $50: $5 shipping.\n- From $100: 10% off.\n")
        yield finish("README.md lists both rules.")

    model.latency = _PAUSE
    for script in (discount, shipping, labels, readme):
        model.script(script)


def _add_test(rule: str, claim: str) -> ScriptedReply:
    test = f"    def test_{rule}(self) -> None:\n        self.assertEqual(shop.{claim})"
    return edit("test_shop.py", _LAST_ASSERTION, f"{_LAST_ASSERTION}\n\n{test}")


def _add_entry(text: str) -> ScriptedReply:
    return edit("CHANGELOG.md", _LAST_ENTRY, f"{_LAST_ENTRY}\n- {text}")
