// Calls the server, with the token that the address brought.

/** @import { ErrorKind, Results } from "./types.js" */
import { here } from "./route.js";

const TOKEN = "dreamkeep-token";

export class CallError extends Error {
  /** @param {{kind: ErrorKind | "gone" | "locked", message: string, hint: string | null}} failure */
  constructor({ kind, message, hint }) {
    super(message);
    this.kind = kind;
    this.hint = hint;
  }
}

/** @param {unknown} error @param {ErrorKind} kind */
export function isKind(error, kind) {
  return error instanceof CallError && error.kind === kind;
}

/** Takes a token, or a ticket for one, out of the address, where it would end up in screenshots and bookmarks. */
export async function enter() {
  const [, kind, secret] = /^#(token|ticket)=(\w+)$/.exec(location.hash) ?? [];
  if (!secret) return;
  history.replaceState(null, "", "#/overview");
  const token = kind === "token" ? secret : await (await post("/ticket", secret, {})).text();
  localStorage.setItem(TOKEN, token);
}

/**
 * @template {keyof Results} Name
 * @param {Name} name
 * @param {object} parameters
 * @param {string | null} project
 * @returns {Promise<Results[Name]>}
 */
export async function call(name, parameters = {}, project = here().parameters.get("project")) {
  const query = project ? `?${new URLSearchParams({ project })}` : "";
  return (await post(`/api/${name}${query}`, localStorage.getItem(TOKEN) ?? "", parameters)).json();
}

/** @param {string} path @param {string} token @param {object} body */
async function post(path, token, body) {
  const headers = { authorization: `Bearer ${token}`, "content-type": "application/json" };
  const response = await fetch(path, { method: "POST", headers, body: JSON.stringify(body) }).catch(() => {
    const hint = "Run `dreamkeep ui` again, and open the address that it prints.";
    throw new CallError({ kind: "gone", message: "dreamkeep does not answer", hint });
  });
  if (response.ok) return response;
  if (response.status === 401) {
    const hint = "Open the whole address that `dreamkeep ui` printed. Each run has a new one.";
    throw new CallError({ kind: "locked", message: "This page is locked", hint });
  }
  if (response.headers.get("content-type") === "application/json") throw new CallError((await response.json()).error);
  throw new CallError({ kind: "failed", message: await response.text(), hint: null });
}
