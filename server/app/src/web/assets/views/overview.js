// What the memory holds, what has been going on, and what it costs.

/** @import { View } from "../route.js" */
/** @import { Overview } from "../types.js" */
import { call } from "../api.js";
import { activityChart, meter } from "../charts.js";
import { box, element, span } from "../dom.js";
import { counted, fromHome, lastName, moment, number } from "../format.js";
import { address } from "../route.js";
import { card, empty, heading, linkButton, list, notices, sessionRow, worded } from "../widgets.js";
import { heldBanner } from "./dreams.js";

/** @type {View} */
export async function overview() {
  const { status, home, activity, dream, held, caps } = await call("overview");
  const title = heading(lastName(status.project), span("path", fromHome(status.project, home)));
  const told = notices(status.notices);
  if (status.notes + status.global_notes + status.logs + status.sessions + status.pending === 0) {
    const advice = "Run `dreamkeep setup` to give your agents this memory. Their notes and conversations then appear here.";
    return [title, told, empty("Nothing is remembered yet", advice, linkButton("Write a note", address("edit"), "primary"))];
  }
  const isActive = activity.days.some((day) => Object.keys(day.turns).length);
  return [
    title,
    held && heldBanner(held),
    told,
    status.pending > 0 && notices([`Still indexing, with ${number(status.pending)} to go. Search works meanwhile.`]),
    box(
      "figures",
      figure(status.notes, "Notes"),
      figure(status.global_notes, "Global notes"),
      figure(status.sessions, "Conversations"),
      figure(status.logs, "Daily logs"),
    ),
    card("Turns in the last 30 days", isActive ? activityChart(activity.days) : remark("No agent has worked here in that time.")),
    box("grid", indexCard(status, caps), gatesCard(dream), injectedCard(status.injected), spentCard(status.spent, dream.settings)),
    activity.sessions.length > 0 && [element("h2", {}, "Latest conversations"), list(activity.sessions.map((it) => sessionRow(it)))],
  ];
}

/** @param {number} value @param {string} label */
function figure(value, label) {
  return box("figure", element("strong", {}, number(value)), span("", label));
}

/** @param {string} text */
function remark(text) {
  return element("p", { class: "remark" }, worded(text));
}

/** @param {string} label @param {number} used @param {number} cap */
function fullness(label, used, cap) {
  return meter(label, used / cap, `${number(used)} of ${number(cap)}`, used >= 0.9 * cap ? "warning" : "");
}

/** @param {Overview["status"]} status @param {Overview["caps"]} caps */
function indexCard(status, caps) {
  return card(
    "Index",
    fullness("Lines", status.index_lines, caps.lines),
    fullness("Bytes", status.index_bytes, caps.bytes),
    remark("Agents read `MEMORY.md` first. The rest stays searchable."),
  );
}

/** @param {Overview["dream"]} dream */
function gatesCard({ gates, settings }) {
  const since = Date.parse(gates.since);
  const opens = Date.parse(gates.not_before);
  const rested = gates.due ? 1 : (Date.now() - since) / (opens - since);
  const talked = gates.sessions / gates.sessions_needed;
  const tone = (/** @type {number} */ share) => (share >= 1 ? "good" : "");
  const outlook = gates.due ? "A dream is due." : "A dream starts by itself once both gates are open.";
  return card(
    "Next dream",
    meter("Time", rested, rested >= 1 ? "Open" : `Opens ${moment(gates.not_before)}`, tone(rested)),
    meter("Conversations", talked, talked >= 1 ? "Open" : `${gates.sessions} of ${gates.sessions_needed}`, tone(talked)),
    remark(settings.auto === "off" ? "Automatic dreams are off: see the setting `dream.auto`." : outlook),
  );
}

/** @param {Overview["status"]["injected"]} injected */
function injectedCard({ conversations, starts, hits, rules, characters }) {
  const title = "Injected in the last 30 days";
  if (!conversations) return card(title, remark("Nothing. `dreamkeep setup` adds the hooks that remind agents as they work."));
  const counts = Object.entries({ "Index at the start": starts, "Hits at a prompt": hits, "Rules at a tool call": rules });
  return card(
    title,
    counts.map(([label, count]) => meter(label, count / Math.max(starts, hits, rules), number(count))),
    remark(`${counted(characters, "character")} in ${counted(conversations, "conversation")}.`),
  );
}

/** @param {Overview["status"]["spent"]} spent @param {Overview["dream"]["settings"]} settings */
function spentCard(spent, { model, daily_tokens }) {
  const total = `${counted(spent.total_tokens, "token")} so far, in all projects.`;
  return card(
    "Spent on models",
    fullness("Tokens today", spent.today_tokens, daily_tokens),
    remark(`${total} ${model ? `Dreams ask \`${model}\`.` : "Dreams ask no model until you set `dream.model`."}`),
  );
}
