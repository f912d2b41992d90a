// Every operation, and one as a diff.

/** @import { View } from "../route.js" */
/** @import { OperationRow } from "../types.js" */
import { call } from "../api.js";
import { fileDiff } from "../diff.js";
import { box, span } from "../dom.js";
import { moment } from "../format.js";
import { address } from "../route.js";
import { badge, empty, heading, linkButton, longList, notices, operationName, operationSubject, row, undoButton } from "../widgets.js";

const FIRST = 1000;

/** @type {View} */
export async function operations(parameters) {
  const limit = parameters.has("all") ? null : FIRST;
  const log = await call("log", { limit });
  const advice = "Whatever an agent, a dream or you change through dreamkeep is listed here, and can be undone.";
  return [
    heading(
      "History",
      "Every change to the memory, newest first. Open one to see it or undo it.",
      log.operations.length === limit && linkButton("Include the oldest", address("history", { all: "yes" })),
    ),
    notices(log.notices),
    log.operations.length ? longList(log.operations, operationRow) : empty("No changes yet", advice),
  ];
}

/** @param {OperationRow} operation */
export function operationRow(operation) {
  const { id, kind, time, undone, author } = operation;
  const title = [badge(operationName(operation), kind === "dream" ? "accent" : ""), span("name", operationSubject(operation)), undone && badge("Undone", "warning")];
  return row(address("operation", { id }), title, [author && `${author}, `, moment(time)]);
}

/** @type {View} */
export async function operation(parameters) {
  const shown = await call("operation", { id: parameters.get("id") });
  const { id, kind, time, undone, undoes, author, dream, files } = shown;
  return [
    heading(
      [operationName(shown), operationSubject(shown)].filter(Boolean).join(": "),
      box("meta", undone && badge("Undone", "warning"), author && span("", `By ${author}`), span("", moment(time)), span("path", id)),
      dream && linkButton("See its reasons", address("dream", { id: dream })),
      undoes && linkButton("See what it undid", address("operation", { id: undoes })),
      !undone && kind !== "purge" && undoButton("Undo this change", { id }),
    ),
    box("diffs", files.map(fileDiff)),
  ];
}
