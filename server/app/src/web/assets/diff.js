// Shows what changed in a file.

/** @import { DiffLine, DiffLineKind, FileDiff } from "./types.js" */
import { box, element, fill, span } from "./dom.js";
import { counted } from "./format.js";
import { button } from "./widgets.js";

const FIRST_LINES = 80;

/** @param {FileDiff} file */
export function fileDiff({ path, lines }) {
  const count = (/** @type {DiffLineKind} */ kind) => lines.filter((line) => line.kind === kind).length;
  const figures = span("aside", span("added", `+${count("added")}`), " ", span("removed", `−${count("removed")}`));
  const shown = (/** @type {DiffLine[]} */ some) => some.map((line, place) => diffLine(line, partner(lines, place)));
  const body = box("lines", shown(lines.slice(0, FIRST_LINES)));
  if (lines.length > FIRST_LINES) {
    body.append(button(`Show all ${counted(lines.length, "line")}`, () => fill(body, shown(lines)), "more"));
  }
  return box("diff", box("top", span("title", path), figures), body);
}

/** The other version of a line that was replaced by itself. @param {DiffLine[]} lines @param {number} place */
function partner(lines, place) {
  const start = lines[place].kind === "added" ? place - 1 : place;
  const [before, old, replacement, after] = [-1, 0, 1, 2].map((offset) => lines[start + offset]?.kind);
  const isPair = before !== "removed" && old === "removed" && replacement === "added" && after !== "added";
  return isPair ? lines[start === place ? place + 1 : start] : undefined;
}

/** @param {DiffLine} line @param {DiffLine | undefined} other */
function diffLine({ kind, text }, other) {
  if (kind === "gap") return box("line gap", "⋯");
  const tag = kind === "added" ? "ins" : kind === "removed" ? "del" : "div";
  if (other === undefined) return element(tag, { class: "line" }, text);
  const words = text.split(/(\s+)/);
  const others = other.text.split(/(\s+)/);
  const most = Math.min(words.length, others.length);
  let start = 0;
  let end = 0;
  while (start < most && words[start] === others[start]) start++;
  while (start + end < most && words.at(-1 - end) === others.at(-1 - end)) end++;
  const changed = element("mark", {}, words.slice(start, words.length - end).join(""));
  return element(tag, { class: "line" }, words.slice(0, start).join(""), changed, words.slice(words.length - end).join(""));
}
