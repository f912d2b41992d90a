// One note: its text, where it came from, how it stands to the code, and what can be done with it.

/** @import { View } from "../route.js" */
/** @import { NotePage } from "../types.js" */
import { call } from "../api.js";
import { box, element, span } from "../dom.js";
import { isStale, moment, remarks } from "../format.js";
import { markdown } from "../markdown.js";
import { address, go, redraw } from "../route.js";
import { button, done, heading, linkButton, list, notices, sessionRow, worded } from "../widgets.js";
import { operationRow } from "./history.js";
import { noteBadges } from "./notes.js";

const FROM_TEAM = "Your team shares it. Change it in `.dreamkeep/team`, or withdraw it with `dreamkeep share --remove`.";

/** @type {View} */
export async function note(parameters) {
  const shown = await call("note", { path: parameters.get("path") });
  const about = box("meta", noteBadges(shown, isStale(shown)), shown.author && span("", `By ${shown.author}`), span("", moment(shown.time)));
  const drift = remarks(shown).map((remark) => box("", worded(remark)));
  const verdict = isStale(shown) ? "This note may be out of date" : "Checked against the code";
  const origin = shown.origin && list(sessionRow(shown.origin, shown.path));
  return [
    heading(shown.title, about, !shown.team && actions(shown)),
    notices(shown.notices),
    drift.length > 0 && box(isStale(shown) ? "notice warning" : "notice", element("strong", {}, verdict), drift),
    element("article", { class: "card" }, markdown(shown.steps)),
    facts(shown),
    element("h2", {}, "Where it came from"),
    origin ?? element("p", { class: "remark" }, worded(shown.team ? FROM_TEAM : "No conversation is on record for this note.")),
    shown.history.length > 0 && [element("h2", {}, "Recent changes"), list(shown.history.slice(0, 10).map(operationRow))],
  ];
}

/** @param {NotePage} note */
function actions({ path, title, pinned, shared_as }) {
  async function pin() {
    const { operation } = await call("pin", { path, pinned: !pinned });
    done(pinned ? "Unpinned." : "Pinned. Agents and dreams now leave it alone.", operation);
    redraw();
  }
  async function share() {
    const { file, changed, notices: told } = await call("share", { path });
    done([changed ? `Wrote ${file}. Commit it for your team to get it.` : "The team's copy is up to date.", ...told].join(" "), null);
    redraw();
  }
  async function unshare() {
    const { file } = await call("unshare", { path });
    done(`Removed ${file}. Commit that for your team to lose it too.`, null);
    redraw();
  }
  async function forget() {
    const { operation } = await call("forget", { id: path, force: pinned });
    done(`Forgot “${title}”.${shared_as ? " The team's copy stays." : ""}`, operation);
    go("notes");
  }
  return [
    linkButton("Edit", address("edit", { path })),
    button(pinned ? "Unpin" : "Pin", pin),
    button(shared_as ? "Share again" : "Share", share),
    shared_as && button("Unshare", unshare),
    button("Forget", forget, "danger"),
  ];
}

/** @param {NotePage} note */
function facts({ description, when, links, shared_as, file }) {
  const replaced = links.map(({ id, view }) => [element("a", { href: address(view, { id }) }, id), " "]);
  const all = {
    "In the index": description,
    "Applies to": when && element("code", {}, when),
    Supersedes: replaced.length > 0 && replaced,
    "Shared as": shared_as && span("path", shared_as),
    File: span("path", file),
  };
  const pairs = Object.entries(all).map(([name, value]) => value && [element("dt", {}, name), element("dd", {}, value)]);
  return element("dl", {}, pairs);
}
