"""OpenClaw gives the memory to its owner alone."""

import json

from agents.openclaw import OpenClaw
from harness import packages
from harness.report import Report
from harness.scenario import Scenario
from harness.world import World
from model.script import Conversation, Script

SECRET = "The owner sees a doctor on Fridays."


def play(world: World, report: Report) -> None:
    agent = OpenClaw(world)
    agent.prepare()
    world.dreamkeep("setup", "--yes")
    world.dreamkeep("remember", SECRET, "--title", "Appointments", "--type", "user")

    def ask() -> Conversation:
        def script() -> Script:
            yield agent.call("memory_expand", id="appointments.md")
            return "Done."

        return agent.ask("When are the appointments?", script())

    own = ask()
    report.contains("the owner's conversation starts with the memory", json.dumps(own.requests[0].body), SECRET)
    report.contains("its tools reach the memory", own.results[0], SECRET)

    agent.flags = ["--session-key", "agent:main:telegram:group:-1001"]
    group = ask()
    sent = json.dumps([request.body for request in group.requests])
    report.check("a group chat is given nothing, by hooks or by tools", SECRET not in sent, group.results)
    report.contains("its model is told why", group.results[0], "its owner's")


SCENARIO = Scenario("OpenClaw keeps the memory out of a group chat", [packages.OPENCLAW], play, is_default=False)
