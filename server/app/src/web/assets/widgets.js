// The pieces that several views are made of.

/** @import { Child } from "./dom.js" */
/** @import { OperationRow, SessionSummary } from "./types.js" */
import { call, CallError } from "./api.js";
import { box, element, fill, part, span } from "./dom.js";
import { AGENTS, capitalised, counted, moment } from "./format.js";
import { address, here, leaveByRow, redraw, rowsLeftShown } from "./route.js";

/** Text in which `backticks` mark code, as in the server's messages. @param {string} text */
export function worded(text) {
  return text.split("`").map((piece, place) => (place % 2 ? element("code", {}, piece) : piece));
}

/** @param {string} title @param {Child} about @param {Child[]} actions */
export function heading(title, about, ...actions) {
  const words = element("div", {}, element("h1", {}, title), about && box("about", about));
  return element("header", { class: "heading" }, words, box("actions", actions));
}

/** @param {string} title @param {Child[]} children */
export function card(title, ...children) {
  return element("section", { class: "card" }, element("h2", {}, title), children);
}

/** @param {string} text @param {string} tone */
export function badge(text, tone = "") {
  return span(`badge ${tone}`, text);
}

/** @param {string} agent */
export function agentName(agent) {
  return span("agent", span(`dot ${agent}`), AGENTS[agent] ?? agent);
}

/** @param {string} title @param {string} advice @param {Child[]} actions */
export function empty(title, advice, ...actions) {
  return box("empty", element("h2", {}, title), element("p", {}, worded(advice)), box("actions", actions));
}

/** @param {string[]} texts */
export function notices(texts) {
  const shown = texts.length > 4 ? [...texts.slice(0, 3), `There are ${texts.length - 3} more like these.`] : texts;
  return shown.map((text) => box("notice", worded(capitalised(text))));
}

/** @param {unknown} error */
export function failure(error) {
  const hint = error instanceof CallError && error.hint;
  const message = element("strong", {}, worded(capitalised(error instanceof Error ? error.message : String(error))));
  return element("div", { class: "notice bad", role: "alert" }, message, hint && box("", worded(capitalised(hint))));
}

/** A button that cannot be pressed twice while its `work` runs. @param {string} label @param {() => unknown} work */
export function button(label, work, look = "") {
  const made = element("button", { type: "button", class: look }, label);
  made.addEventListener("click", async () => {
    // Unlike `disabled`, this keeps the focus.
    if (made.ariaDisabled) return;
    made.ariaDisabled = "true";
    try {
      await work();
    } catch (error) {
      toast(failure(error));
    }
    made.ariaDisabled = null;
  });
  return made;
}

/** @param {string} label @param {string} href */
export function linkButton(label, href, look = "") {
  return element("a", { class: `button ${look}`, href }, label);
}

/** @param {string} name @param {Record<string, string>} options @param {string | null} chosen */
export function select(name, options, chosen, label = "") {
  const choices = Object.entries(options).map(([value, text]) => element("option", { value, selected: value === chosen }, text));
  return element("select", { name, "aria-label": label || null }, choices);
}

/** One link in a list. @param {string} href @param {Child} title @param {Child} aside @param {Child[]} lines */
export function row(href, title, aside, ...lines) {
  const top = box("top", span("title", title), span("aside", aside));
  const link = element("a", { class: "row", href }, top, lines);
  link.addEventListener("click", () => leaveByRow(link));
  return element("li", {}, link);
}

/** @param {Child[]} rows */
export function list(...rows) {
  return element("ul", { class: "rows" }, rows);
}

/**
 * A list that shows some more items at each press, so that a long one stays quick.
 * @template Item
 * @param {Item[]} items
 * @param {(item: Item) => HTMLElement} show
 */
export function longList(items, show, atFirst = 0) {
  const size = 100;
  const rows = list(items.slice(0, Math.max(size, atFirst, rowsLeftShown())).map(show));
  const more = button("Show more", () => {
    const added = items.slice(rows.children.length, rows.children.length + size).map(show);
    rows.append(...added);
    added[0].querySelector("a")?.focus();
    more.hidden = rows.children.length === items.length;
  }, "more");
  more.hidden = rows.children.length === items.length;
  return [rows, more];
}

/** @param {SessionSummary} session @param {string} id What to open it at. */
export function sessionRow(session, id = session.id) {
  const { title, agent, time, branch } = session;
  const about = box("meta", agentName(agent), branch && span("", branch));
  return row(address("conversation", { id }), title || "Untitled", moment(time), about);
}

/** @type {Record<string, string>} */
const OPERATIONS = { write: "Saved", forget: "Forgot", dream: "Dream", undo: "Undo", capture: "Logged", compact: "Compacted", import: "Imported" };

/** @param {OperationRow} operation */
export function operationName({ kind }) {
  return OPERATIONS[kind] ?? capitalised(kind);
}

/** @param {OperationRow} operation */
export function operationSubject({ subjects }) {
  return subjects.slice(0, 3).join(", ") + (subjects.length > 3 ? ` and ${counted(subjects.length - 3, "other")}` : "");
}

let toastTimer = 0;

/** Says what has just happened. It stays while it is pointed at, and a failure until it is closed. @param {Child[]} children */
function toast(...children) {
  const place = part("toast");
  const close = element("button", { class: "quiet", "aria-label": "Close", click: () => fill(place) }, "×");
  fill(place, box("toast", children, close));
  clearInterval(toastTimer);
  toastTimer = window.setInterval(() => {
    if (!place.matches(":hover, :focus-within, :has([role=alert])")) fill(place);
  }, 12_000);
}

/** Tells of a change, and offers to take it back. @param {string} text @param {string | null} operation */
export function done(text, operation) {
  // The offer outlives a switch to another project.
  const project = here().parameters.get("project");
  toast(span("", text), operation && undoButton("Undo", { id: operation }, project));
}

/** @param {string} label @param {{id: string, path?: string}} target */
export function undoButton(label, target, project = here().parameters.get("project")) {
  return button(label, async () => {
    await call("undo", target, project);
    done("Undone.", null);
    redraw();
  });
}
