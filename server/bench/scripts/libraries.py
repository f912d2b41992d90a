"""Measures dreamkeep's own keyword index and tokenizer against tantivy and tokenizers, on Linux.

Both libraries are their makers' optimised builds, called from Python. Python's own work is kept out of their figures.
Needs the packages in server/embed/scripts/requirements.txt.
"""

import argparse
import json
import os
import re
import resource
import shutil
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

import tantivy
from huggingface_hub import hf_hub_download
from tokenizers import Tokenizer

MODEL = "ibm-granite/granite-embedding-small-english-r2"
REVISION = "2ab6fa8ea2d674564defd37171ae19079b864b33"
# About the sizes into which dreamkeep cuts turns.
MESSAGE_CHARS = 1200
TOOL_CHARS = 4000
RUNS = 3


class Dreamkeep:
    """The program in a scratch home."""

    def __init__(self, binary: Path, home: Path) -> None:
        self.binary = binary.resolve()
        self.home = home

    def run(self, *arguments: str, project: str = "project") -> str:
        folder = self.home / project
        folder.mkdir(exist_ok=True)
        environment = {"HOME": str(self.home), "DREAMKEEP_HOME": str(self.home / "state"), "DREAMKEEP_OFFLINE": "1"}
        return subprocess.check_output([self.binary, *arguments], cwd=folder, env=environment, text=True)

    def cpu_seconds(self, *arguments: str, project: str = "project") -> float:
        before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        self.run(*arguments, project=project)
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before

    def rebuild_seconds(self) -> float:
        shutil.rmtree(self.home / "state/cache")
        return self.cpu_seconds("index", "--mode", "keyword")


def passages(export: Path) -> list[str]:
    pieces: list[str] = []
    for session in export.glob("projects/*/sessions/*.jsonl"):
        for line in session.read_bytes().splitlines()[1:]:
            turn = json.loads(line)
            text = turn.get("text", "")
            size = TOOL_CHARS if turn.get("role") == "tool" else MESSAGE_CHARS
            pieces.extend(text[start : start + size] for start in range(0, len(text), size))
    return pieces


def tantivy_seconds(texts: list[str], scratch: Path) -> float:
    """The CPU time of tantivy's own threads, for stems and frequencies without positions or stored text."""
    schema = tantivy.SchemaBuilder().add_text_field("body", tokenizer_name="en_stem", index_option="freq").build()
    writer = tantivy.Index(schema, tempfile.mkdtemp(dir=scratch)).writer(100_000_000, 1)
    before = time.process_time() - time.thread_time()
    for text in texts:
        writer.add_document(tantivy.Document(body=text))
    writer.commit()
    writer.wait_merging_threads()
    return time.process_time() - time.thread_time() - before


def resident_megabytes() -> float:
    return int(Path("/proc/self/statm").read_text(encoding="ascii").split()[1]) * os.sysconf("SC_PAGE_SIZE") / 1e6


def compare_tokenizers(dreamkeep: Dreamkeep, models: Path) -> None:
    file = str(hf_hub_download(MODEL, "tokenizer.json", revision=REVISION))
    memory = resident_megabytes()
    start = time.process_time()
    tokenizer = Tokenizer.from_file(file)
    loading = time.process_time() - start
    print(f"tokenizers loads {tokenizer.get_vocab_size()} tokens in {loading:.3f} s", end=", ")
    print(f"with {resident_megabytes() - memory:.0f} MB of private memory")

    shutil.copytree(models, dreamkeep.home / "state/cache/models")
    dreamkeep.run("remember", "Redis listens on port 6380.", project="small")
    if json.loads(dreamkeep.run("--json", "search", "cache port", project="small"))["mode"] != "hybrid":
        raise SystemExit(f"{models} lacks the default model")
    search = statistics.median(dreamkeep.cpu_seconds("search", "cache port", project="small") for _ in range(9))
    print(f"a whole search by meaning takes {search:.3f} s; that load would make it {1 + loading / search:.1f} times")


def compare_indexes(dreamkeep: Dreamkeep, transcripts: Path) -> None:
    copies = dreamkeep.home / ".claude/projects/history"
    copies.mkdir(parents=True)
    # All of it becomes one project's history, wherever it was recorded.
    here = f'"cwd":"{dreamkeep.home / "project"}"'.encode()
    for transcript in transcripts.glob("*.jsonl"):
        (copies / transcript.name).write_bytes(re.sub(rb'"cwd":\s*"[^"]*"', here, transcript.read_bytes()))
    dreamkeep.run("index", "--mode", "keyword")
    dreamkeep.run("export", str(dreamkeep.home / "export"))
    texts = passages(dreamkeep.home / "export")
    if not texts:
        raise SystemExit(f"{transcripts} gave no turns")
    ours = min(dreamkeep.rebuild_seconds() for _ in range(RUNS))
    theirs = min(tantivy_seconds(texts, dreamkeep.home) for _ in range(RUNS))
    print(f"indexing {sum(map(len, texts)) / 1e6:.0f} MB: dreamkeep {ours:.2f} s, tantivy {theirs:.2f} s", end=", ")
    print(f"which is {theirs / ours:.2f} times")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path, help="a release build")
    parser.add_argument("transcripts", type=Path, help="a folder of Claude Code transcripts")
    parser.add_argument("models", type=Path, help="a copy of `cache/models` that has the default model")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as first, tempfile.TemporaryDirectory() as second:
        compare_tokenizers(Dreamkeep(arguments.binary, Path(first)), arguments.models)
        compare_indexes(Dreamkeep(arguments.binary, Path(second)), arguments.transcripts)


if __name__ == "__main__":
    main()
