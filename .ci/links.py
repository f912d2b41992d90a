"""Fails where a relative link in the project's Markdown leads to no file, or to no heading in it."""

import re
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import unquote, urlsplit

REPOSITORY = Path(__file__).resolve().parent.parent
# Other Markdown is prompts and sample memory, whose links may be broken on purpose.
PAGES = ["docs/*.md", "*README.md"]


def prose(page: Path) -> str:
    """The page without its code blocks."""
    return re.sub(r"^```.*?^```", "", page.read_text(encoding="utf-8"), flags=re.MULTILINE | re.DOTALL)


def anchors(page: Path) -> set[str]:
    """The page's headings, as GitHub spells them in an address."""
    headings = re.findall(r"^#+ (.+)", prose(page), flags=re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def broken_links(page: Path) -> Iterator[str]:
    without_code = re.sub(r"`[^`\n]*`", "", prose(page))
    for link in re.findall(r"\]\(([^)\s]+)\)", without_code):
        address = urlsplit(link)
        if address.scheme:
            continue
        target = page.parent / unquote(address.path) if address.path else page
        if not target.exists():
            yield f"{link} leads to no file"
        elif address.fragment and target.suffix == ".md" and address.fragment not in anchors(target):
            yield f"{link} leads to no heading"


def main() -> int:
    pages = subprocess.check_output(["git", "ls-files", *PAGES], cwd=REPOSITORY, text=True).splitlines()
    faults = [f"{page}: {fault}" for page in pages for fault in broken_links(REPOSITORY / page)]
    print(*faults, f"{len(faults)} broken links in {len(pages)} pages", sep="\n")
    return 1 if faults or not pages else 0


if __name__ == "__main__":
    sys.exit(main())
