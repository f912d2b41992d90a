//! Purging a range of dates, or a whole project.

use super::*;

fn neighbour(world: &World) -> World {
    let blog = world.repository("blog").when("2026-07-08T10:00:00Z");
    blog.remember("Theme", "The theme is dark.");
    blog.conversation("feed").user("Is the feed valid?");
    blog.succeeds(&["remember", "Keep answers short.", "--scope", "global"]);
    blog
}

#[track_caller]
fn assert_untouched(blog: &World) {
    assert_eq!(blog.search("theme", &[]).each("path"), ["theme.md"]);
    assert_eq!(blog.search("answers short", &[]).each("scope"), ["global"]);
    assert_eq!(blog.grep("feed valid", &[]).items().len(), 1);
    assert_eq!(blog.logged_kinds().iter().filter(|kind| *kind == "write").count(), 2);
}

#[test]
fn a_range_takes_what_is_dated_within_it_and_nothing_else() {
    let world = World::new();
    let on = |day: u32| world.when(&format!("2026-07-{day:02}T10:00:00Z"));
    on(7).remember("Courier", "Only Fjordpost ships to Norway.");
    on(8).remember(TITLE, FACT);
    on(8).remember("Ports", "Ports are listed in the wiki.");
    on(9).succeeds(&["remember", "Ports are listed in the compose file.", "--path", "ports.md"]);
    let mut talk = on(7).conversation("talk");
    talk.user("Why is the checkout page slow?");
    for (day, text) in [(8, "Ask the zanzibar office."), (9, "It had too few connections.")] {
        let line = on(day).conversation("talk").line("assistant", json!(text));
        files::append(&talk.path, line.replace("talk-1", &format!("day-{day}")));
    }
    let standup = "## 09:00 Standup\n\nNothing new.\n";
    world.put(
        "logs/2026/07/2026-07-08.md",
        format!("# 2026-07-08\n\n{standup}\n## 11:00 Zanzibar\n\n### Call\n\nLong.\n"),
    );
    world.put("logs/2026/07/2026-07-09.md", standup);
    let blog = neighbour(&world);
    let folder = export(&world);

    let purged = purge(&world, &["--since", "2026-07-08", "--until", "2026-07-08"]);
    assert_eq!((&purged["notes"], &purged["unreached"]["derived"]), (&json!([NOTE]), &json!(["ports.md"])));
    assert_eq!(
        world.grep(".", &["--regex"]).each("text"),
        ["It had too few connections.", "Why is the checkout page slow?"]
    );
    assert!(!world.memory().join("logs/2026/07/2026-07-08.md").exists());
    assert_eq!(world.read("logs/2026/07/2026-07-09.md"), standup);
    assert_has(&world.read("MEMORY.md"), "courier.md");
    talk.user("And the basket?");
    assert_eq!(world.grep("basket", &[]).items().len(), 1);
    assert_untouched(&blog);
    assert_stays_gone(&world, &folder);
}

#[test]
fn a_project_goes_whole_and_starts_afresh() {
    let world = World::new();
    world.put("MEMORY.md", "# Zanzibar\n\nzanzibar\n");
    world.remember(TITLE, FACT);
    world.remember("Old", "Zanzibar was slow.");
    world.succeeds(&["forget", "old.md"]);
    world.conversation("talk").user("Why is the zanzibar page slow?").assistant("Too few connections.");
    index(&world);
    world.succeeds(&["dream"]);
    let blog = neighbour(&world);
    let folder = export(&world);

    let listed = blog.json(&["project", "list"])["projects"].take();
    let shop = listed.items().iter().find(|project| project["project"] == json!(world.project)).unwrap();
    assert_has(&blog.succeeds(&["project", "list"]), shop["id"].text());
    assert_eq!(purge(&blog, &[shop["id"].text()])["notes"], json!(["old.md", NOTE]));
    assert_eq!(Vec::from_iter(Tree::of(world.memory()).0.into_keys()), NOTHING);
    assert_untouched(&blog);
    assert_stays_gone(&world, &folder);

    world.conversation("next").user("Which courier ships to Norway?");
    assert_eq!(world.grep("courier", &[]).items().len(), 1);
}
