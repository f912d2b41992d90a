// All the notes, by type.

/** @import { View } from "../route.js" */
/** @import { Drift, NoteCard } from "../types.js" */
import { call } from "../api.js";
import { box, element, fill, span } from "../dom.js";
import { day, NOTE_TYPES, number } from "../format.js";
import { address, keepInAddress } from "../route.js";
import { badge, empty, failure, heading, linkButton, longList, notices, row } from "../widgets.js";

/** @type {View} */
export async function notes(parameters) {
  const { notes: cards, notices: told } = await call("notes");
  const write = linkButton("New note", address("edit"), "primary");
  if (!cards.length) {
    const advice = "Tell an agent to remember something, run `dreamkeep remember`, or write one here.";
    return [heading("Notes", null), notices(told), empty("No notes yet", advice, write)];
  }
  /** @type {Map<string, Drift> | null} */
  let stale = null;
  /** @type {[string, string, (card: NoteCard) => boolean][]} */
  const groups = [["", "All", () => true]];
  for (const [type, name] of Object.entries(NOTE_TYPES)) groups.push([type, name, (card) => card.type === type]);
  if (cards.some((card) => !card.type)) groups.push(["untyped", "No type", (card) => !card.type]);
  if (cards.some((card) => card.team)) groups.push(["team", "Team", (card) => card.team]);
  groups.push(["pinned", "Pinned", (card) => card.pinned], ["stale", "Stale", (card) => Boolean(stale?.has(card.path))]);

  const field = { type: "search", placeholder: "Filter by title, summary or path", "aria-label": "Filter the notes" };
  const filter = element("input", { ...field, value: parameters.get("filter") });
  const chosen = groups.some(([key]) => key === parameters.get("group")) ? parameters.get("group") : "";
  const radios = groups.map(([key]) => element("input", { type: "radio", name: "group", value: key, checked: key === chosen }));
  const counts = groups.map(() => span("count"));
  const tabs = groups.map(([, name], place) => element("label", {}, radios[place], name, counts[place]));
  const results = box("results");
  const trouble = box("");

  function update(keepsPlace = false) {
    const matching = cards.filter(holdsWords(filter.value));
    const members = groups.map(([, , isMember]) => matching.filter(isMember));
    counts.forEach((count, place) => fill(count, groups[place][0] === "stale" && !stale ? "…" : number(members[place].length)));
    const shown = members[radios.findIndex((radio) => radio.checked)];
    // The reader may be far down the list when the stale notes arrive.
    const focused = results.querySelector(":focus")?.getAttribute("href");
    const length = keepsPlace ? results.querySelectorAll("a").length : 0;
    const none = empty("No such notes", "Choose another group, or clear the filter. Search also looks inside the notes.");
    fill(results, shown.length ? longList(shown, (card) => noteRow(card, stale?.has(card.path)), length) : none);
    [...results.querySelectorAll("a")].find((link) => link.getAttribute("href") === focused)?.focus();
  }

  const controls = box("controls", element("div", { class: "tabs", role: "radiogroup", "aria-label": "Group" }, tabs), filter);
  controls.addEventListener("input", () => {
    keepInAddress({ filter: filter.value, group: radios.find((radio) => radio.checked)?.value });
    update();
  });
  // Holding every note against the code takes longer than listing them.
  call("stale").then(
    (found) => {
      stale = new Map(Object.entries(found));
      update(true);
    },
    (error) => fill(trouble, failure(error)),
  );
  update();
  return [heading("Notes", null, write), notices(told), trouble, controls, results];
}

/** @param {string} text */
export function holdsWords(text) {
  const words = text.toLowerCase().split(/\s+/).filter(Boolean);
  return (/** @type {NoteCard} */ { title, summary, path }) => {
    const all = `${title} ${summary} ${path}`.toLowerCase();
    return words.every((word) => all.includes(word));
  };
}

/** @param {NoteCard} card */
export function noteBadges({ type, scope, pinned, team }, isStale = false) {
  return [
    type && badge(NOTE_TYPES[type]),
    scope === "global" && badge("Global"),
    team && badge("Team", "good"),
    pinned && badge("Pinned", "accent"),
    isStale && badge("Stale", "warning"),
  ];
}

/** @param {NoteCard} card */
export function noteRow(card, isStale = false) {
  const title = [span("name", card.title), noteBadges(card, isStale)];
  return row(address("note", { path: card.path }), title, [card.author && `${card.author}, `, day(card.time)], box("summary", card.summary));
}
