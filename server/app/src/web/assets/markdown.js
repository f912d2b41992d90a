// Builds a note's Markdown from the steps that the core's tools/web/markdown.rs makes of it.

/** @import { Step } from "./types.js" */
import { box, element } from "./dom.js";
import { address } from "./route.js";

/** @param {Step[]} steps */
export function markdown(steps) {
  /** @type {HTMLElement[]} */
  const open = [box("prose")];
  for (const step of steps) {
    const parent = open[open.length - 1];
    if (step === null) open.pop();
    else if (typeof step === "string") parent.append(step);
    else open.push(parent.appendChild(opened(step)));
  }
  return open[0];
}

/** @param {Exclude<Step, string | null>} step */
function opened(step) {
  if ("url" in step) return element("a", { href: step.url, title: step.url, target: "_blank", rel: "noreferrer" });
  if ("path" in step) return element("a", { href: address("entry", { id: step.path }) });
  if ("target" in step) return element("span", { class: "unlinked", title: step.target });
  if ("start" in step) return element("ol", { start: step.start });
  return element(/** @type {"p"} */ (step.tag));
}
