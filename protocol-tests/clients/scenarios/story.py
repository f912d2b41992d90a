"""Claude Code learns something, and Codex recalls it."""

import json
import re

from agents.claude_code import ClaudeCode
from agents.codex import Codex
from harness.report import Report
from harness.scenario import Scenario
from harness.world import World
from model.script import Call, Script
from scenarios import hits

# Each of these is said in one place only, so finding it shows where a result came from.
QUESTION = "Why does the nightly invoice export keep dying?"
LOG_LINE = "FATAL ledger-gateway closed the socket after 512 rows"
DIAGNOSIS = "The ledger gateway hangs up on oversized uploads, so the invoice export needs smaller batches."
INSTRUCTION = "Right, and finance signed off on that. Remember it for the others."
NOTE_TITLE = "Invoice export batch size"
NOTE_TEXT = "Send the invoice export in batches of at most 400 rows."
CODEX_QUESTION = "Is there anything to know before I touch billing?"
CODEX_ANSWER = "Yes: keep each upload small."

INSTRUCTIONS = "Long-term memory shared by all coding agents"
# Words of dreamkeep's own, which occur in its results and nowhere else in the story.
SAVED = "Saved invoice-export"
CAUTION = "verify before acting"


def play(world: World, report: Report) -> None:
    world.write("shop/export.log", f"{LOG_LINE}\n")
    claude, codex = ClaudeCode(world), Codex(world)
    claude.connect()
    codex.connect()
    note_path = claude_learns(claude, report)
    codex_recalls(codex, note_path, report)
    lingering = world.lingering_servers()
    report.check("no dreamkeep process remains", not lingering, lingering)
    check_memory_folder(world, note_path, report)
    check_archive(world, report)


def claude_learns(claude: ClaudeCode, report: Report) -> str:
    """Gives the path of the note."""

    def diagnose() -> Script:
        found = yield claude.call("memory_search", query="ledger gateway", source="note")
        report.contains("Claude Code starts with no note on the subject", found, "No hits")
        check_server(claude.world, "Claude Code", report)
        yield Call("Read", {"file_path": str(claude.world.project / "export.log")})
        return DIAGNOSIS

    def remember() -> Script:
        yield claude.call("memory_write", title=NOTE_TITLE, content=NOTE_TEXT, type="project")
        return "Noted."

    first = claude.ask(QUESTION, diagnose()).requests[0]
    report.contains("its model is given the server's instructions", json.dumps(first.body), INSTRUCTIONS)
    offered = " ".join(first.tools)
    report.contains("its model is offered search and write at once", offered, "memory_search", "memory_write")
    [saved] = claude.ask(INSTRUCTION, remember(), resume=True).results
    report.contains("memory_write saves the note", saved, SAVED)
    path = re.search(r"\S+\.md", saved)
    return path[0] if path else ""


def codex_recalls(codex: Codex, note_path: str, report: Report) -> None:
    def recall() -> Script:
        index = yield codex.call("memory_read_index")
        check_server(codex.world, "Codex", report)
        report.contains("the index shows Codex the note and the session", index, NOTE_TITLE, note_path, "claude-code")

        found = yield codex.call("memory_search", query="invoice export batches")
        report.contains("memory_search finds the note", found, NOTE_TEXT, note_path)
        report.contains("memory_search finds the conversation", found, "hangs up on oversized uploads", "claude-code")

        matches = yield codex.call("transcript_grep", pattern="closed the socket")
        report.contains("transcript_grep finds what Claude Code's tool read", matches, LOG_LINE, "claude-code tool")

        note = hits.id_of(found, f"{note_path}:")
        entry = yield codex.call("memory_expand", id=note)
        report.contains("memory_expand opens the note", entry, NOTE_TEXT)
        origin = yield codex.call("memory_expand", id=note, depth="transcript")
        report.contains("depth transcript reaches the conversation behind it", origin, INSTRUCTION, DIAGNOSIS)

        saved = yield codex.call("memory_write", title="Billing owner", content="Ask Ines.", type="reference")
        report.contains("Codex may write too, with the documented rule", saved, "Saved billing-owner")
        return CODEX_ANSWER

    first = codex.ask(CODEX_QUESTION, recall()).requests[0]
    report.contains("its model is given the server's instructions", json.dumps(first.body), INSTRUCTIONS)


def check_server(world: World, agent: str, report: Report) -> None:
    """Also shows that a server would be seen if one remained."""
    servers = world.servers()
    is_offline = bool(servers) and all("DREAMKEEP_OFFLINE=1" in server.environment for server in servers)
    report.check(f"{agent} runs the server, with DREAMKEEP_OFFLINE set", is_offline, servers)


def check_memory_folder(world: World, note_path: str, report: Report) -> None:
    # The folder is found by the transcript that Claude Code put there, not by our idea of its name.
    [transcript] = world.home.glob(".claude/projects/*/*.jsonl")
    files = {file.name: file.read_text(encoding="utf-8") for file in transcript.parent.glob("memory/*.md")}
    report.check("the note is in Claude Code's own memory folder", NOTE_TEXT in files.get(note_path, ""), files)
    report.contains("MEMORY.md there points to it", files.get("MEMORY.md", ""), f"[{NOTE_TITLE}]({note_path})")


def check_archive(world: World, report: Report) -> None:
    def archived(phrase: str) -> list[str]:
        return [f"{match['agent']} {match['role']}" for match in world.dreamkeep("grep", phrase)["matches"]]

    world.dreamkeep("index")
    for phrase, turn in (
        (DIAGNOSIS, "claude-code assistant"),
        (LOG_LINE, "claude-code tool"),
        (CODEX_QUESTION, "codex user"),
        (CODEX_ANSWER, "codex assistant"),
    ):
        turns = archived(phrase)
        report.check(f"the turn of {turn} is archived once", turns == [turn], turns)

    for agent, folder, phrases in (
        ("Claude Code", ".claude/projects", ["No hits", SAVED]),
        ("Codex", ".codex/sessions", [CAUTION, "Saved billing-owner"]),
    ):
        raw = "".join(file.read_text(encoding="utf-8") for file in (world.home / folder).rglob("*.jsonl"))
        report.contains(f"{agent}'s own transcript holds dreamkeep's results", raw, *phrases)
        leaks = {phrase: turns for phrase in phrases if (turns := archived(phrase))}
        report.check("the archive holds none of them", not leaks, leaks)


SCENARIO = Scenario("Claude Code saves a note, and Codex finds it", [ClaudeCode.package, Codex.package], play)
