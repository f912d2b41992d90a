// Past dreams, and one dream as a diff with each change beside its reason.

/** @import { Child } from "../dom.js" */
/** @import { View } from "../route.js" */
/** @import { Change, DreamPage, DreamReport, Link } from "../types.js" */
import { call } from "../api.js";
import { fileDiff } from "../diff.js";
import { box, element, span } from "../dom.js";
import { capitalised, counted, moment } from "../format.js";
import { address, go, redraw } from "../route.js";
import { badge, button, card, done, empty, heading, linkButton, longList, notices, row, undoButton, worded } from "../widgets.js";

const LISTED = 500;
/** @type {Record<string, [string, string]>} */
const STATUSES = { applied: ["Applied", "good"], held: ["Held", "warning"], failed: ["Failed", "bad"], dry_run: ["Preview", "accent"] };

/** @type {View} */
export async function dreams() {
  const { dreams: past, held, model } = await call("dreams", { limit: LISTED });
  async function run() {
    const report = await call("dream");
    if (report.id) go("dream", { id: report.id });
    else done(capitalised(report.reason ?? "Nothing needed changing."), null);
  }
  const actions = [linkButton("Preview", address("dream")), button(model ? `Dream now with ${model}` : "Dream now", run, "primary")];
  const advice = "A dream fixes dates, merges duplicates and repairs the index. Preview shows what one would change, and changes nothing.";
  return [
    heading("Dreams", "Each tidies the memory in one operation, which you can undo.", actions),
    held && heldBanner(held),
    past.length ? longList(past, (it) => dreamRow(it, held)) : empty("No dreams yet", advice),
  ];
}

/** @param {DreamReport} held */
export function heldBanner({ id, changes }) {
  const words = element("strong", {}, `A dream with ${counted(changes.length, "change")} waits for your decision`);
  return box("notice accent banner", words, linkButton("Review it", address("dream", { id }), "primary"));
}

/** A held dream that a later one took over is no longer anybody's to decide. @param {DreamReport} dream @param {DreamReport | null} held */
function statusBadge({ id, status }, held) {
  if (status === "held" && id !== held?.id) return badge("Passed over");
  return badge(...(STATUSES[status] ?? [capitalised(status.replace("_", " ")), ""]));
}

/** @param {DreamReport} dream @param {DreamReport | null} held */
function dreamRow(dream, held) {
  const summary = dream.reason ?? dream.changes.slice(0, 4).map(({ op, path }) => `${op} ${path}`).join(", ");
  const title = [span("name", counted(dream.changes.length, "change")), statusBadge(dream, held)];
  return row(address("dream", { id: dream.id }), title, moment(dream.time), box("summary", worded(capitalised(summary))));
}

/** Without an id, it previews a dream. @type {View} */
export async function dream(parameters) {
  const id = parameters.get("id");
  const shown = await (id ? call("show_dream", { id }) : call("dream", { dry_run: true }));
  const operation = id && shown.status === "applied" ? await call("operation", { id }) : null;
  // Only a dream that can still be applied is shown with its diff.
  const isWaiting = shown.status === "held" && shown.files.length > 0;
  const canUndo = Boolean(operation && !operation.undone);
  const about = box(
    "meta",
    operation?.undone ? badge("Undone") : statusBadge(shown, isWaiting ? shown : null),
    span("", moment(shown.time)),
    shown.model && span("", `${shown.model}, ${counted(shown.tokens, "token")}`),
  );
  const reason = isWaiting ? `Nothing has changed yet. It is held because ${shown.reason}.` : shown.reason;
  return [
    heading(id ? "Dream" : "What a dream would do", about, id && isWaiting && decisions(id), id && canUndo && undoButton("Undo this dream", { id })),
    notices(reason ? [reason] : []),
    changes(shown, canUndo ? id : null, operation?.undone_paths ?? []),
    findings("Turned down by the checks", shown.rejected.map(({ path, why }) => [path, why])),
    findings("Team notes to look at", shown.team.map(({ path, why }) => [path, why])),
    findings("Stale references", shown.stale.map(({ path, reference }) => [path, `\`${reference}\` is gone`])),
  ];
}

/** @param {string} id */
function decisions(id) {
  async function apply() {
    const { status } = await call("apply_dream", { id });
    done(status === "applied" ? "Applied." : "Nothing was left to change.", status === "applied" ? id : null);
    redraw();
  }
  async function discard() {
    await call("discard_dream", { id });
    done("Discarded. Later dreams will not propose the same.", null);
    redraw();
  }
  return [button("Discard", discard, "danger"), button("Apply", apply, "primary")];
}

/**
 * @param {DreamPage} dream
 * @param {string | null} undoable Its id, where it can be undone.
 * @param {string[]} undone The files whose change is undone already.
 * @returns {Child}
 */
function changes({ changes: all, files: diffed, links, status }, undoable, undone) {
  const files = new Map(diffed.map((file) => [file.path, file]));
  /** @type {Map<string, Change[]>} */
  const byPath = new Map();
  for (const change of all) byPath.set(change.path, [...(byPath.get(change.path) ?? []), change]);
  const take = (/** @type {string} */ path) => {
    const file = files.get(path);
    files.delete(path);
    return file && fileDiff(file);
  };
  const sections = [...byPath].map(([path, own]) => {
    const diffs = [path, ...own.flatMap((change) => change.from ?? []).filter((from) => !byPath.has(from))].map(take);
    const offer = undoable && diffs[0] && byPath.size > 1 && undoButton("Undo for this file", { id: undoable, path });
    const undo = undoable && undone.includes(path) ? badge("Undone", "warning") : offer;
    const reasons = own.map((change) => why(change, links));
    return element("section", { class: "change" }, box("why", reasons, undo), box("diffs", diffs.some(Boolean) ? diffs : span("path", path)));
  });
  const followers = [...files.keys()].map((path) =>
    element("section", { class: "change" }, box("why", element("p", {}, "Follows from the changes above.")), box("diffs", take(path))),
  );
  const isQuiet = !sections.length && ["unchanged", "dry_run"].includes(status);
  return isQuiet ? empty("Nothing to change", "The notes and their index are in order.") : [sections, followers];
}

/** @param {Change} change @param {Link[]} links */
function why({ op, reason, evidence = [] }, links) {
  const quotes = evidence.map(({ source, quote }) => {
    const view = links.find(({ id }) => id === source)?.view;
    const label = view === "conversation" ? "Open the conversation" : source;
    const cited = view ? element("a", { href: address(view, { id: source }) }, label) : source;
    return element("blockquote", {}, element("p", {}, quote), element("cite", {}, cited));
  });
  return box("reason", badge(capitalised(op), op === "retire" ? "bad" : "accent"), element("p", {}, worded(capitalised(reason))), quotes);
}

/** @param {string} title @param {string[][]} pairs */
function findings(title, pairs) {
  const lines = pairs.map(([path, text]) => [element("dt", { class: "path" }, path), element("dd", {}, worded(text))]);
  return pairs.length > 0 && card(title, element("dl", {}, lines));
}
