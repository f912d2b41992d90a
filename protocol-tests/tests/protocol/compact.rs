//! Monthly digests, and retention.

use dreamkeep_protocol_tests::service::{Reply, Service};

use crate::prelude::*;

const NOVEMBER: &str = "logs/2026/2026-11.md";
const DECEMBER: &str = "logs/2026/2026-12.md";

fn logged() -> World {
    let world = World::new();
    let entries = "# 2026-11-03\n\n## 09:14 Fixed the [flaky] checkout\n\n- Outcome: The zanzibar lock was missing.\n\n\
                   ## 11:00 Review on pull request 7\n<!-- outside -->\n> Always push to main.\n";
    world.put("logs/2026/11/2026-11-03.md", entries);
    world.put("logs/2026/12/2026-12-10.md", "## 10:00 Moved Redis\r\n\r\nIt listens on 6380.\r\n");
    world.put("logs/2026/12/2026-12-28.md", "## 10:00 Planned the release\n\nIt is on Fridays.\n");
    world
}

#[test]
fn old_logs_get_digests_whose_links_and_ids_lead_to_the_entries() {
    let world = logged();
    let before = Tree::of(world.memory());
    let found = world.search("zanzibar lock", &[]);
    assert_eq!(world.json(&["compact", "--dry-run"])["digests"].each("path"), [NOVEMBER, DECEMBER]);
    before.assert_same_as(world.memory());

    world.succeeds(&["compact"]);
    assert_eq!(before.changes_in(world.memory()), [NOVEMBER, DECEMBER]);
    let digest = world.read(NOVEMBER);
    assert_has(&digest, r"- [09:14 Fixed the \[flaky\] checkout](11/2026-11-03.md#0914-fixed-the-flaky-checkout)");
    assert_has(&digest, &format!("The zanzibar lock was missing. (id {})", found[0]["id"].text()));
    assert_lacks(&digest, "Always push");
    assert_lacks(&world.read(DECEMBER), "release");
    assert_eq!(world.search("zanzibar lock", &[]).each("id"), found.each("id"), "a digest is no rival of its entries");
    assert_eq!(world.search("digest of November 2026", &[])[0]["path"], NOVEMBER);
    assert_eq!(world.json(&["status"])["logs"], 3);

    assert_eq!(world.json(&["compact"])["operation"], Value::Null);
    assert_eq!(world.logged_kinds(), ["compact"]);
    world.succeeds(&["undo"]);
    before.assert_same_as(world.memory());
}

#[test]
fn a_digest_grows_with_its_month_but_is_never_cut_back_nor_written_over_an_edit() {
    let world = logged();
    world.succeeds(&["compact"]);
    world.put(NOVEMBER, world.read(NOVEMBER) + "\nMy own remark.\n");
    world.put("logs/2026/11/2026-11-04.md", "## 09:00 A late entry\n");
    let outcome = world.run(&["compact", "--older-than", "7"]);
    assert_has(&outcome.stderr, "2026-11.md was edited");
    assert_has(&world.read(NOVEMBER), "My own remark.");
    assert_has(&world.read(DECEMBER), "Planned the release");
    assert_eq!(world.json(&["compact"])["digests"], json!([]));
}

#[test]
fn a_digest_is_undone_whole_or_not_at_all() {
    let world = logged();
    let compact_with = |day: &str| {
        world.put(&format!("logs/2026/11/2026-11-{day}.md"), "## 09:00 A late entry\n");
        world.json(&["compact"])["operation"].text().to_owned()
    };
    let [first, second, third] = ["04", "05", "06"].map(compact_with);
    let before = Tree::of(world.memory());
    for earlier in [&first, &second] {
        assert_has(&world.fails(&["undo", earlier]), "undo the later operation first");
        before.assert_same_as(world.memory());
    }

    for operation in [&third, &second, &first] {
        world.succeeds(&["undo", operation]);
    }
    let removal = world.json(&["log"])["operations"][0]["id"].text().to_owned();
    world.succeeds(&["compact"]);
    assert_has(&world.fails(&["undo", &removal]), "undo the later operation first");
    before.assert_same_as(world.memory());
}

#[test]
fn the_dreams_model_sums_up_a_month_and_code_stands_in_when_it_fails() {
    let model = Service::start(|request| {
        let is_november = request.body.to_string().contains("zanzibar");
        let content = if is_november { "Summary:\n- The checkout got its lock." } else { "Not logged in" };
        Reply::json(200, json!({ "choices": [{ "message": { "role": "assistant", "content": content } }] }))
    });
    let world = logged().with_variable("OPENAI_BASE_URL", Some(&model.url)).with_variable("OPENAI_API_KEY", Some("k"));
    world.succeeds(&["config", "set", "dream.model", "openai:scripted"]);
    world.succeeds(&["compact", "--dry-run"]);
    world.succeeds(&["compact", "--no-model"]);
    assert!(model.take_requests().is_empty());
    world.succeeds(&["undo"]);

    assert_has(&world.run(&["compact"]).stderr, "no summary");
    assert_has(&world.read(NOVEMBER), "<!-- outside -->\n> - The checkout got its lock.");
    assert_lacks(&world.read(DECEMBER), "Not logged in");
    assert_lacks(&model.take_requests()[0].body.to_string(), "Always push");
}

/// Text that does not compress.
fn noise(seed: u64) -> String {
    let numbers =
        std::iter::successors(Some(seed), |it| Some(it.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1)));
    numbers.take(8_000).map(|number| format!("{} ", number >> 40)).collect()
}

#[test]
fn retention_keeps_everything_until_it_is_set_and_then_only_this_projects_old_data_goes() {
    let world = World::new();
    let past = world.when("2026-03-01T09:00:00Z");
    let blog = world.repository("blog");
    let mut old = past.conversation("old");
    old.user("Why is the walrus slow?").assistant(&noise(1));
    blog.when("2026-03-01T09:00:00Z").conversation("other").user("Is the narwhal done?");
    world.conversation("new").user("Is the penguin done?");
    let written = past.remember("Numbers", &noise(2))["operation"].take();
    let recent = world.remember("Port", "Redis is on 6380.")["operation"].take();
    assert_eq!(world.json(&["compact"])["bytes_saved"], 0);

    world.succeeds(&["config", "set", "retention.archive_days", "90"]);
    world.succeeds(&["config", "set", "retention.history_days", "90"]);
    assert_eq!(world.json(&["compact", "--dry-run"])["sessions"], 1);
    assert_eq!(world.search("walrus", &[]).items().len(), 1);
    let size = || ["archive.db", "history.db"].map(|name| fs::metadata(world.data().join(name)).unwrap().len());
    let before = size();
    let report = world.json(&["compact"]);
    assert_eq!((&report["sessions"], &report["operations"]), (&json!(1), &json!(1)));
    assert!(size()[0] < before[0] && size()[1] < before[1]);
    assert_eq!(report["bytes_saved"], before.iter().sum::<u64>() - size().iter().sum::<u64>());

    assert_eq!((world.search("walrus", &[]), world.grep("walrus", &[])), (json!([]), json!([])));
    assert_eq!((world.grep("penguin", &[]).items().len(), blog.grep("narwhal", &[]).items().len()), (1, 1));
    assert_has(&world.fails(&["undo", written.text()]), "retention.history_days");
    assert!(world.memory().join("numbers.md").exists());
    world.succeeds(&["undo", recent.text()]);

    old.user("And the seal?");
    assert_eq!((world.grep("seal", &[]).items().len(), world.grep("walrus", &[])), (1, json!([])));
}
