// A past conversation, with its tool calls folded.

/** @import { View } from "../route.js" */
/** @import { ConversationPage, Turn } from "../types.js" */
import { call } from "../api.js";
import { box, element, span } from "../dom.js";
import { AGENTS, counted, moment } from "../format.js";
import { markdown } from "../markdown.js";
import { agentName, button, heading } from "../widgets.js";

/** @type {View} */
export async function conversation(parameters) {
  const first = await call("transcript", { id: parameters.get("id") });
  const { id, agent, title, branch, time } = first.session;

  /** @param {"earlier" | "later"} side @param {[number, number] | null} numbers @returns {HTMLElement[]} */
  function more(side, numbers) {
    if (!numbers) return [];
    const made = button(`Show ${side} turns`, async () => {
      const page = await call("transcript", { id, numbers });
      const added = turns(page);
      const next = more(side, page[side]);
      made.replaceWith(...(side === "earlier" ? [...next, ...added] : [...added, ...next]));
      added.at(side === "earlier" ? -1 : 0)?.focus();
    }, "more");
    return [made];
  }

  return [
    heading(title || "Conversation", box("meta", agentName(agent), branch && span("", branch), span("", moment(time)))),
    box("turns", more("earlier", first.earlier), turns(first), more("later", first.later)),
  ];
}

/** @param {ConversationPage} page */
function turns({ session, turns: all, target }) {
  /** @type {Turn[][]} */
  const runs = [];
  for (const turn of all) {
    const run = runs.at(-1);
    if (turn.role === "tool" && run?.[0].role === "tool") run.push(turn);
    else runs.push([turn]);
  }
  return runs.map((run) => (run[0].role === "tool" ? toolRun(run, target) : message(run[0], session.agent, target)));
}

/** @param {Turn} turn @param {string} agent @param {number | null} target */
function message({ number, role, time, text, steps }, agent, target) {
  const who = box("top", span("title", role === "user" ? "You" : AGENTS[agent]), span("aside", moment(time)));
  const attributes = { class: `turn ${role}`, tabindex: -1, "data-start": number === target };
  return element("article", attributes, who, steps ? markdown(steps) : box("verbatim", text));
}

/** Only a run that holds the turn which was asked for starts open. @param {Turn[]} run @param {number | null} target */
function toolRun(run, target) {
  const calls = run.filter(({ kind }) => kind === "tool_call" || kind === "note_write");
  const failures = run.filter(({ kind }) => kind === "tool_failure").length;
  const summary = element(
    "summary",
    {},
    calls.length ? counted(calls.length, "tool call") : "Tool output",
    span("names", [...new Set(run.map(({ tool }) => tool).filter(Boolean))].join(", ")),
    failures > 0 && span("removed", `${failures} failed`),
  );
  /** @type {Record<string, string>} */
  const verbs = { tool_output: "gives", tool_failure: "fails" };
  const steps = run.map(({ number, kind, tool, text }) => {
    const label = verbs[kind] ? `${tool ?? "The tool"} ${verbs[kind]}` : `Calls ${tool ?? "a tool"}`;
    return box(`step ${kind}`, span("label", label), element("pre", { tabindex: 0, "data-start": number === target }, text));
  });
  return element("details", { class: "tools", tabindex: -1, open: run.some(({ number }) => number === target) }, summary, steps);
}
