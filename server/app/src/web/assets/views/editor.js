// Writes a note. What was typed is kept until it is saved or given up, even across a reload.

/** @import { View } from "../route.js" */
/** @import { NotePage } from "../types.js" */
import { call, isKind } from "../api.js";
import { box, element, fill } from "../dom.js";
import { NOTE_TYPES } from "../format.js";
import { address, go } from "../route.js";
import { button, done, failure, heading, notices, select } from "../widgets.js";

/** @typedef {{title: string, description: string, type: string, scope?: string, content: string}} Fields */
/** What the text was when the typing began, and what it is now. @typedef {{revision?: string, began: Fields, typed: Fields}} Draft */

/** @type {View} */
export async function editor(parameters) {
  const path = parameters.get("path");
  const key = address("edit", { path });
  /** @type {Draft | null} */
  const kept = JSON.parse(sessionStorage.getItem(key) ?? "null");
  const draft = kept ?? draftOf(path ? await call("note", { path }) : null);
  const trouble = box("", kept && notices(["This is what you typed earlier. It is not saved yet."]));
  const form = element("form", { class: "editor" }, fields(draft.typed, !path));

  function keep() {
    draft.typed = /** @type {Fields} */ (Object.fromEntries(new FormData(form)));
    sessionStorage.setItem(key, JSON.stringify(draft));
  }

  /** @param {string | null} to */
  function leave(to) {
    sessionStorage.removeItem(key);
    go(to ? "note" : "notes", { path: to });
  }

  /** @param {string | null} to The note to replace. @param {string | undefined} revision */
  async function save(to, revision) {
    if (!form.reportValidity()) return;
    const { typed, began } = draft;
    // A description that is left alone goes on following the text.
    const description = to && typed.description === began.description ? null : typed.description;
    try {
      // A copy of a global note is global too.
      const scope = began.scope === "global" ? "global" : typed.scope;
      const saved = await call("remember", { ...typed, description, scope, path: to, revision, force: true });
      done(["Saved.", ...saved.notices].join(" "), saved.operation);
      leave(saved.path);
    } catch (error) {
      fill(trouble, await refusal(error)).scrollIntoView({ block: "nearest" });
    }
  }

  /** @param {unknown} error */
  async function refusal(error) {
    if (!path || !(isKind(error, "conflict") || isKind(error, "not_found"))) return failure(error);
    const newer = await call("note", { path }).catch(() => null);
    if (newer && newer.revision === draft.revision) return failure(error);
    return element(
      "div",
      { class: "notice warning", role: "alert" },
      element("strong", {}, `Not saved: this note was ${newer ? "changed" : "removed"} while you were editing`),
      box("", "What you typed is still below.", newer && " The note now says:"),
      newer && element("pre", { tabindex: 0 }, `${newer.title}\n\n${newer.text}`),
      box(
        "actions",
        newer && button("Replace it with mine", () => save(path, newer.revision)),
        button("Save mine as a new note", () => save(null, undefined)),
      ),
    );
  }

  const saveButton = button("Save", () => save(path, draft.revision), "primary");
  form.append(box("actions", saveButton, button("Cancel", () => leave(path))));
  form.addEventListener("input", keep);
  form.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || !(event.ctrlKey || event.metaKey)) return;
    event.preventDefault();
    saveButton.click();
  });
  return [heading(path ? "Edit note" : "New note", path), trouble, form];
}

/** @param {NotePage | null} note @returns {Draft} */
function draftOf(note) {
  const began = {
    title: note?.title ?? "",
    description: note?.description ?? "",
    type: note?.type ?? "project",
    scope: note?.scope,
    content: note?.text ?? "",
  };
  return { revision: note?.revision, began, typed: began };
}

/** @param {Fields} values @param {boolean} isNew */
function fields({ title, description, type, scope, content }, isNew) {
  /** @param {string} name @param {HTMLElement} control */
  const labelled = (name, control) => {
    control.id = `field-${control.getAttribute("name")}`;
    return box("field", element("label", { for: control.id }, name), control);
  };
  const text = { name: "content", required: true, placeholder: "The fact, and why. Markdown works.", "data-start": !isNew };
  return [
    box(
      "pair",
      labelled("Title", element("input", { name: "title", value: title, autocomplete: "off", "data-start": isNew })),
      labelled("Type", select("type", NOTE_TYPES, type)),
      isNew && labelled("For", select("scope", { project: "This project", global: "Every project" }, scope ?? null)),
    ),
    labelled("Text", element("textarea", text, content)),
    labelled(
      "One line for the index",
      element("input", { name: "description", value: description, autocomplete: "off", placeholder: "Its first paragraph" }),
    ),
  ];
}
