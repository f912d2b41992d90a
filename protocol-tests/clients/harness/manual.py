"""Reads configuration out of docs/reference/clients.md, so that the page itself is what gets tested."""

import re

from harness import REPOSITORY, SuiteError

PAGE = REPOSITORY / "docs/reference/clients.md"
EXAMPLE_ADDRESS = "127.0.0.1:7077"


def block(heading: str, language: str) -> str:
    """The first code block in `language` that stands directly under `heading`."""
    for section in re.split(r"^##+ ", PAGE.read_text(encoding="utf-8"), flags=re.MULTILINE):
        found = re.search(rf"^```{language}\n(.*?)^```", section, re.MULTILINE | re.DOTALL)
        if found and section.startswith(f"{heading}\n"):
            return found[1]
    raise SuiteError(f"{PAGE} has no {language} block under the heading {heading!r}")


def entry(client: str, language: str, http_address: str | None) -> str:
    """The client's entry for stdio, or for the HTTP server at `http_address`."""
    if http_address is None:
        return block(client, language)
    return block(f"{client} over HTTP", language).replace(EXAMPLE_ADDRESS, http_address)
