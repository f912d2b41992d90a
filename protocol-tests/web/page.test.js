// What a person does on the page, checked against the files.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { open, pageTest, photograph, press, sees, visit } from "./browser.js";
import { claudeSession, CORRECTION, heldDream, shell, shop } from "./sample.js";

pageTest("search leads from a hit to its note to the conversation, by keyboard alone", async (world, page) => {
  shop(world);
  await open(world, page);
  await page.keyboard.press("/");
  await page.locator("input[type=search]:focus").waitFor();
  await page.keyboard.type("dashb");
  await sees(page, "Latency and error graphs");
  await page.keyboard.press("Control+a");
  await page.keyboard.type("redis billing");
  await page.getByLabel("Source").selectOption("note");
  await page.locator(".results:not([aria-busy]):not(:has(.dot)) mark", { hasText: "billing" }).waitFor();
  await page.getByRole("searchbox").press("ArrowDown");
  await page.keyboard.press("Enter");
  await sees(page, "Where it came from");
  await page.keyboard.press("j");
  await page.keyboard.press("Enter");
  await sees(page, "2 tool calls");
  assert.equal(await page.getByText("already allocated").isVisible(), false);
  await page.locator("summary").press("Enter");
  await sees(page, "already allocated");
  await page.evaluate(() => history.go(-2));
  assert.equal(await page.getByRole("searchbox").inputValue(), "redis billing");
});

pageTest("exact text opens a long conversation at its turn, and a log entry leads there too", async (world, page) => {
  const steps = Array.from({ length: 150 }, (_, step) => shell(`make step${step}`, `built [part ${step}]`));
  claudeSession(world, "long", 2, [["user", "Build every part of the zeppelin"], ...steps.flat(), ["assistant", "All parts of the zeppelin are built."]]);
  world.write(`${world.memory}/logs/2026/03/2026-03-10.md`, "## 09:00 Built the zeppelin\n<!-- session:long turn:long-0 -->\n\nAll went well.\n");
  await open(world, page, `search?mode=exact&query=${encodeURIComponent("[part 70]")}`);
  await page.locator(".row").click();
  assert.equal(await page.locator("pre:focus").textContent(), "built [part 70]");
  await press(page, "Show earlier turns");
  await press(page, "Show later turns");
  await sees(page, "All parts of the zeppelin are built.");
  await sees(page.locator(".turns"), "Build every part");
  assert.equal(await page.locator(".step").count(), 300);

  await visit(page, "search?source=log&query=zeppelin");
  await page.locator(".row").click();
  await sees(page, "Where it came from");
  assert.doesNotMatch(await page.locator("article").innerText(), /session:/);
  await page.locator(".row").click();
  await sees(page.locator(".turns"), "Build every part");
});

pageTest("notes are grouped, and one that cites a file which is gone is stale", async (world, page) => {
  shop(world);
  await open(world, page, "notes");
  await page.getByRole("radio", { name: /^Stale\s*1$/ }).check();
  await page.locator(".row").click();
  await sees(page, "src/auth/session.py is gone.");
  await visit(page, "notes?group=feedback");
  assert.deepEqual(await page.locator(".row .name").allTextContents(), ["Package manager"]);
  await visit(page, "note?path=redis-port.md");
  await page.locator(".prose a").click();
  await sees(page, "Deploys need the VPN.");
});

pageTest("a pin changes nothing else, and a forgotten note comes back byte for byte", async (world, page) => {
  shop(world);
  const before = world.read("reviews.md");
  await open(world, page, "note?path=reviews.md");
  await press(page, "Pin");
  await sees(page, "Unpin");
  const pinned = world.read("reviews.md");
  assert.deepEqual([pinned.includes("pinned: true\n"), pinned.replace("pinned: true\n", "")], [true, before]);
  await press(page, "Forget");
  await sees(page, "New note");
  assert.equal(world.read("reviews.md"), "");
  await press(page, "Undo");
  await sees(page, "Undone.");
  assert.equal(world.read("reviews.md"), pinned);

  await visit(page, "history");
  await page.locator(".row", { hasText: "Saved" }).click();
  await sees(page.locator("ins"), "pinned: true");
  await press(page, "Undo this change");
  await sees(page.locator(".heading"), "Undone");
  assert.equal(world.read("reviews.md"), before);
});

pageTest("a save over a newer version is refused, and keeps what was typed", async (world, page) => {
  shop(world);
  await open(world, page, "edit?path=pnpm.md");
  await page.getByLabel("Text").fill("Mine: use pnpm 10.");
  world.put("pnpm.md", { name: "Package manager", type: "feedback" }, "Theirs: use pnpm 9.");
  await page.reload();
  await press(page, "Save");
  await sees(page.getByRole("alert"), "Theirs: use pnpm 9.");
  assert.equal(await page.getByLabel("Text").inputValue(), "Mine: use pnpm 10.");
  assert.match(world.read("pnpm.md"), /Theirs/);
  await press(page, "Replace it with mine");
  await sees(page, "Saved.");
  assert.match(world.read("pnpm.md"), /type: feedback[^]*Mine: use pnpm 10\.\n$/);

  await press(page, "Edit");
  await page.getByLabel("Text").fill("Mine again.");
  fs.rmSync(`${world.memory}/pnpm.md`);
  await page.keyboard.press("Control+Enter");
  await press(page, "Save mine as a new note");
  await sees(page.locator("article"), "Mine again.");
  assert.match(world.read("package-manager.md"), /Mine again/);
});

pageTest("a held dream shows each change beside its reason and quote, is applied, and is undone", async (world, page) => {
  shop(world);
  await heldDream(world);
  const before = world.read("staging.md");
  await open(world, page);
  await press(page, "Review it");
  const change = page.locator(".change", { hasText: "The user moved staging" });
  await sees(change.locator("blockquote"), CORRECTION);
  await sees(change.locator("del"), "us-east-1");
  await sees(change.locator("ins"), "eu-west-2");
  await change.locator("cite a").click();
  await sees(page, "Understood.");
  await page.goBack();
  await press(page, "Apply");
  await sees(page, "Applied.");
  assert.match(world.read("staging.md"), /eu-west-2/);
  await press(page, "Undo this dream");
  await sees(page.locator(".heading"), "Undone");
  assert.equal(world.read("staging.md"), before);
});

pageTest("a held dream is discarded; a preview changes nothing, and a dream does", async (world, page) => {
  shop(world);
  await heldDream(world);
  await open(world, page, "dreams");
  await press(page, "Review it");
  await press(page, "Discard");
  await sees(page.locator(".heading"), "Discarded");
  assert.match(world.read("staging.md"), /us-east-1/);

  world.put("freeze.md", { name: "Freeze", modified: "2026-03-10T12:00:00Z" }, "The freeze began yesterday.\n-- a/looks-like-a-header.md");
  world.put("audit.md", { name: "Audit", modified: "2026-02-10T12:00:00Z" }, "The audit ended yesterday.");
  await visit(page, "dream");
  await sees(page.locator("ins"), "2026-03-09");
  assert.doesNotMatch(world.read("freeze.md"), /2026-03-09/);
  await visit(page, "dreams");
  await press(page, "Dream now");
  const change = page.locator(".change", { hasText: /its relative ones mean.*freeze\.md/ });
  await press(change, "Undo for this file");
  await sees(change, "Undone");
  assert.match(world.read("audit.md"), /2026-02-09/);
  assert.doesNotMatch(world.read("freeze.md"), /2026-03-09/);
});

pageTest("the switcher reads and writes another project", async (world, page) => {
  world.write("blog/README.md", "A blog");
  world.run(["remember", "Posts are in content/posts.", "--title=Posts", "--project=../blog"]);
  await open(world, page, "notes");
  await sees(page, "No notes yet");
  await page.getByLabel("Project", { exact: true }).selectOption({ label: "blog" });
  await sees(page, "Posts are in content/posts.");
  await press(page, "New note");
  await page.getByLabel("Text").fill("Drafts are kept offline.");
  await press(page, "Save");
  await sees(page, "Saved.");
  assert.match(world.run(["read-index", "--project=../blog"]), /Drafts are kept offline/);
  assert.doesNotMatch(world.run(["read-index"]), /Drafts/);
});

pageTest("a note is shared and taken back, and one that would leak is refused", async (world, page) => {
  world.write(".gitconfig", "[user]\nname = Dev\nemail = dev@example.com\n");
  execFileSync("git", ["init", "--quiet"], { cwd: world.project, env: world.env });
  world.run(["config", "set", "team.private_terms", '["Bluebird"]']);
  world.run(["remember", "Redis listens on 6380.", "--title=Redis"]);
  world.run(["remember", "The launch is called Bluebird.", "--title=Launch"]);
  const shared = () => JSON.parse(world.run(["team", "check", "--json"])).notes;
  await open(world, page, "note?path=launch.md");
  await press(page, "Share");
  await sees(page.getByRole("alert"), "was not shared");
  await visit(page, "note?path=redis.md");
  await press(page, "Share");
  await sees(page.locator("dl"), ".dreamkeep/team/redis");
  assert.equal(shared(), 1);
  await press(page, "Unshare");
  await sees(page, "Removed");
  assert.equal(shared(), 0);
});

pageTest("a teammate's note is listed and found, with its author, and cannot be changed", async (world, page) => {
  world.write("shop/.dreamkeep/team/deploys-1a2b.md", "---\nname: Deploy window\ntype: project\nauthor: Ops\n---\n\nWe deploy on Tuesdays.\n");
  await open(world, page, "notes?group=team");
  await sees(page.locator(".row"), "Ops");
  await photograph(page, "notes-team");
  await visit(page, "search?query=tuesdays");
  await page.locator(".row").click();
  await sees(page.locator(".heading"), "By Ops");
  assert.equal(await page.locator("article").textContent(), "We deploy on Tuesdays.");
  assert.equal(await page.locator(".heading .actions > *").count(), 0);
  await photograph(page, "note-team");
  await page.goBack();
  await sees(page.locator(".row:focus"), "Deploy window");
});

pageTest("what was typed into a global note that is gone is saved as a global note", async (world, page) => {
  world.run(["remember", "Answer briefly.", "--title=Tone", "--scope=global"]);
  await open(world, page, "edit?path=global:tone.md");
  await page.getByLabel("Text").fill("Answer very briefly.");
  world.run(["forget", "global:tone.md"]);
  await press(page, "Save");
  await press(page, "Save mine as a new note");
  await sees(page.locator("article"), "very briefly");
  assert.match(world.run(["expand", "global:tone.md"]), /very briefly/);
});

pageTest("hits of another project open there, and an import is shown and undone", async (world, page) => {
  shop(world);
  world.write("blog/README.md", "A blog");
  world.run(["remember", "Posts are in content/posts.", "--title=Posts", "--project=../blog"]);
  world.run(["export", "../moved", "--this-project", "--project=../blog"]);
  await open(world, page);
  await page.getByLabel("Project", { exact: true }).selectOption({ label: "blog" });
  await sees(page.locator("h1"), "blog");
  const blog = new URLSearchParams(page.url().split("?")[1]).get("project");
  for (const mode of ["exact", "keyword"]) {
    await visit(page, `search?project=${blog}&everywhere=on&mode=${mode}&query=already+allocated`);
    await page.locator(".row").first().click();
    await sees(page.locator(".turns"), "some Redis port conflict");
  }

  world.run(["import", "../moved", `--only=${blog}`]);
  await visit(page, "history");
  await page.locator(".row", { hasText: "Imported" }).click();
  await sees(page.locator("ins"), "Posts are in content/posts.");
  await press(page, "Undo this change");
  await sees(page.locator(".heading"), "Undone");
  assert.equal(world.read("posts.md"), "");
});
