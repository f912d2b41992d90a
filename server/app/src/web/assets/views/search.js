// Search as you type.

/** @import { Child } from "../dom.js" */
/** @import { View } from "../route.js" */
/** @import { HitRow, Match, NoteCard } from "../types.js" */
import { call } from "../api.js";
import { box, element, fill, span } from "../dom.js";
import { AGENTS, capitalised, counted, day, isStale, lastName, number } from "../format.js";
import { address, keepInAddress, returnToRow, rowsLeftShown } from "../route.js";
import { agentName, badge, button, empty, failure, heading, list, notices, row, select } from "../widgets.js";
import { holdsWords, noteRow } from "./notes.js";

const PAUSE_MS = 150;
const PAGE = 20;
const SOURCES = { "": "Everything", note: "Notes", session: "Conversations", log: "Daily logs", rules: "Rule files", doc: "Documents", team: "Team notes" };
const PERIODS = { "": "Any time", "1d": "Last day", "7d": "Last 7 days", "30d": "Last 30 days", "365d": "Last year" };
const MODES = { "": "Best match", keyword: "By keyword", exact: "Exact text in conversations" };
/** @type {Record<string, string>} */
const ROLES = { user: "Prompt", assistant: "Answer", tool: "Tool" };

/** @typedef {Record<string, string>} Filters */

/** @type {View} */
export async function search(parameters) {
  const form = searchForm(parameters);
  const results = box("results");
  const count = element("p", { class: "remark", role: "status" });
  /** @type {NoteCard[]} */
  let cards = [];
  let limit = Math.max(PAGE, rowsLeftShown());
  let timer = 0;
  let isSearching = false;
  const filters = () => /** @type {Filters} */ (Object.fromEntries(new FormData(form)));
  const wanted = () => JSON.stringify([filters(), limit, cards.length]);

  // One search runs at a time, so that fast typing cannot pile up work or show an older answer last.
  async function update() {
    if (isSearching) return;
    const asked = wanted();
    isSearching = true;
    results.ariaBusy = "true";
    const found = await find(filters(), limit, cards).catch((error) => ({ rows: [], above: failure(error), hasMore: false }));
    isSearching = false;
    results.ariaBusy = null;
    fill(count, found.rows.length > 0 && counted(found.rows.length, "result"));
    fill(results, found.above, found.rows.length > 0 && list(found.rows), found.hasMore && button("Show more", showMore, "more"));
    if (asked !== wanted()) await update();
  }

  async function showMore() {
    const shown = results.querySelectorAll("a").length;
    limit *= 2;
    await update();
    results.querySelectorAll("a")[shown]?.focus();
  }

  form.addEventListener("input", () => {
    limit = PAGE;
    keepInAddress(filters());
    clearTimeout(timer);
    timer = window.setTimeout(update, PAUSE_MS);
  });
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    results.querySelector("a")?.focus();
  });
  // Search works without these, and says for itself what is wrong.
  call("notes").then(({ notes }) => {
    cards = notes;
    if (!results.querySelector("a")) update();
  }, () => {});
  update().then(returnToRow);
  return [heading("Search", null), form, count, results];
}

/** @param {URLSearchParams} parameters */
function searchForm(parameters) {
  const choice = (/** @type {string} */ name, /** @type {Filters} */ options, /** @type {string} */ label) =>
    select(name, options, parameters.get(name), label);
  const field = { type: "search", name: "query", class: "large", autocomplete: "off", "aria-label": "Search", "data-start": true };
  const everywhere = element("input", { type: "checkbox", name: "everywhere", checked: parameters.has("everywhere") });
  return element(
    "form",
    { role: "search" },
    element("input", { ...field, value: parameters.get("query"), placeholder: "A question, some words or an identifier" }),
    box(
      "filters",
      choice("source", SOURCES, "Source"),
      choice("agent", { "": "Any agent", ...AGENTS }, "Agent"),
      choice("since", PERIODS, "Period"),
      choice("mode", MODES, "Kind of search"),
      element("label", { class: "check" }, everywhere, "All projects"),
    ),
  );
}

/**
 * @param {Filters} filters
 * @param {number} limit
 * @param {NoteCard[]} cards
 * @returns {Promise<{rows: HTMLElement[], above: Child, hasMore: boolean}>}
 */
async function find({ query, source, agent, since, mode, everywhere }, limit, cards) {
  if (!query.trim()) {
    const advice = "Notes, daily logs and the conversations of every agent. Try `why did we change the port`.";
    return { rows: [], above: empty("Ask the memory", advice), hasMore: false };
  }
  const shared = { limit, agent: agent || null, since: since || null, all_projects: Boolean(everywhere) };
  let rows, found, hasMore;
  if (mode === "exact") {
    found = await call("grep", { ...shared, pattern: query });
    rows = found.matches.map((match) => matchRow(match, query));
    hasMore = found.truncated;
  } else {
    found = await call("search", { ...shared, query, source: source || null, mode: mode || null });
    const { hits } = found;
    // The index knows whole words only, so a word that is half typed is looked for in the notes' titles.
    const mayAdd = !agent && !since && ["", "note"].includes(source) && hits.every((hit) => hit.weak);
    const isNew = (/** @type {NoteCard} */ card) => !(source && card.team) && hits.every((hit) => hit.path !== card.path);
    const titled = mayAdd ? cards.filter(holdsWords(query)).filter(isNew) : [];
    rows = [...titled.slice(0, 5).map((card) => noteRow(card)), ...hits.map((hit) => hitRow(hit, query, Boolean(everywhere)))];
    hasMore = hits.length === limit;
  }
  const pending = found.pending > 0 ? [`Still indexing, with ${number(found.pending)} to go, so more may turn up.`] : [];
  const none = !rows.length && empty("Nothing found", "Try other words, fewer filters, or all projects.");
  return { rows, above: [notices([...found.notices, ...pending]), none], hasMore };
}

/** @param {HitRow} hit @param {string} query @param {boolean} namesProject */
function hitRow(hit, query, namesProject) {
  const { id, project_id: project } = hit;
  const elsewhere = project ? { project } : {};
  const href = ["note", "team"].includes(hit.source)
    ? address("note", { path: hit.path, ...elsewhere })
    : address(hit.source === "session" ? "conversation" : "entry", { id, ...elsewhere });
  const words = query.split(/[^\p{L}\p{N}_]+/u).filter((word) => word.length > 2);
  const about = box(
    "meta",
    badge(hit.role ? ROLES[hit.role] : capitalised(hit.source)),
    hit.agent ? agentName(hit.agent) : span("path", hit.path),
    hit.author && span("", `By ${hit.author}`),
    namesProject && span("", lastName(hit.project)),
    isStale(hit) && badge("Stale", "warning"),
    hit.superseded_by && badge("Superseded", "warning"),
    hit.weak && span("", "Weak match"),
  );
  return row(href, marked(hit.title || hit.path, words), day(hit.time), box("summary", marked(hit.preview, words)), about);
}

/** @param {Match} match @param {string} pattern */
function matchRow({ id, agent, role, time, text }, pattern) {
  const start = Math.max(0, text.toLowerCase().indexOf(pattern.toLowerCase()) - 80);
  const around = box("summary", start > 0 && "…", marked(text.slice(start, start + 400), [pattern]));
  return row(address("conversation", { id }), [agentName(agent), badge(ROLES[role])], day(time), around);
}

/** @param {string} text @param {string[]} words */
function marked(text, words) {
  if (!words.length) return text;
  const any = new RegExp(`(${words.map((word) => word.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&")).join("|")})`, "i");
  return text.split(any).map((piece, place) => (place % 2 ? element("mark", {}, piece) : piece));
}
