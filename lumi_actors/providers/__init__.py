"""Model providers and their wire protocols."""

import sys

# httpx would import its own command line, and with it rich and pygments, into every process.
sys.modules.setdefault("httpx._main", None)  # type: ignore[arg-type]
