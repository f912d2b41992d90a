//! A path is gone only if git once had it.

use crate::drift::{commit, commit_all};
use crate::prelude::*;

fn game() -> World {
    let world = World::new();
    for name in ["fade", "score", "sound"] {
        commit(&world, &format!("src/game/{name}.ts"), &format!("export const {name} = '{}';\n", name.repeat(9)));
    }
    world
}

/// What a search says of the note, on which a dream must agree.
#[track_caller]
fn remark(world: &World) -> String {
    let shown = world.succeeds(&["search", "--mode", "keyword", "screens"]);
    assert_has(&shown, "screens.md");
    let remark = shown.lines().find_map(|line| line.trim().strip_prefix("Check: ")?.strip_suffix('.'));
    let dream = world.json(&["dream", "--dry-run"]);
    let drifted = dream["worklist"].items().iter().find(|item| item["kind"] == "drift");
    assert_eq!(drifted.map(|item| item["excerpt"].text()), remark);
    assert_eq!(dream["stale"].items().is_empty(), !shown.contains(" gone"));
    remark.unwrap_or_default().to_owned()
}

/// The remark on a note that is first seen now.
#[track_caller]
fn remark_on(world: &World, text: &str) -> String {
    world.put("screens.md", format!("About screens. {text}\n"));
    remark(world)
}

fn remove(world: &World, path: &str) {
    world.git(&["rm", "-r", "--quiet", path]);
    commit_all(world, "Remove");
}

fn rename(world: &World, from: &str, to: &str) {
    fs::create_dir_all(world.project.join(to).parent().unwrap()).unwrap();
    world.git(&["mv", from, to]);
    commit_all(world, "Rename");
}

#[test]
fn examples_are_never_gone_and_an_ending_that_git_had_is() {
    let world = game();
    remove(&world, "src/game/fade.ts");
    assert_eq!(
        remark_on(&world, "Try `src/game/card.ts`, `me/fade.ts`, `src/menus/`, `card.ts` and `origin/main`."),
        ""
    );
    assert_eq!(remark_on(&world, "See `game/fade.ts` and `fade.ts`."), "game/fade.ts, fade.ts are gone");
    assert_eq!(remark_on(&world, "We removed `src/game/fade.ts` for good."), "");
    commit(&world, "lib/game/fade.ts", "");
    assert_eq!(remark_on(&world, "It is in `game/fade.ts`."), "");
}

#[test]
fn an_ending_is_followed_through_moves_of_files_and_folders() {
    let world = game();
    world.git(&["mv", "src/game", "src/play"]);
    files::write(world.project.join("src/play/sound.ts"), "wholly rewritten\n");
    commit_all(&world, "Rename the folder");
    rename(&world, "src/play/fade.ts", "web/dissolve.ts");
    assert_eq!(
        remark_on(&world, "See `game/fade.ts`, `game/sound.ts` and `src/game/`."),
        "game/fade.ts was renamed to web/dissolve.ts; game/sound.ts was renamed to src/play/sound.ts; \
         src/game was renamed to src/play"
    );
    assert_eq!(remark_on(&world, "`game/fade.ts` became `web/dissolve.ts`."), "");
    assert_has(&remark_on(&world, "Edit `sound.ts`, which is `src/game/sound.ts`."), "renamed to src/play/sound.ts");
}

#[test]
fn a_removal_counts_only_on_its_own_branch_and_also_when_a_merge_made_it() {
    let world = game();
    world.git(&["checkout", "--quiet", "-b", "side"]);
    commit(&world, "src/menu.ts", "");
    remove(&world, "src/menu.ts");
    world.put("screens.md", "About screens: `src/menu.ts` and `game/score.ts`.\n");
    files::set_modified(world.memory().join("screens.md"), "2020-01-01T00:00:00Z");
    assert_eq!(remark(&world), "src/menu.ts is gone");
    world.git(&["checkout", "--quiet", "main"]);
    assert_eq!(remark(&world), "");
    world.git(&["merge", "--quiet", "--no-ff", "--no-commit", "side"]);
    remove(&world, "src/game/score.ts");
    assert_eq!(remark(&world), "game/score.ts, src/menu.ts are gone");
}

#[test]
fn work_that_was_never_committed_and_generated_files_are_not_gone() {
    let world = game();
    commit(&world, "made/atlas.ts", "");
    files::write(world.project.join("src/draft.ts"), "export function drawDraft() {}\n");
    files::write(world.project.join("src/game/fade.ts"), "export function fadeAway() {}\n");
    assert_eq!(remark_on(&world, "See `drawDraft` in `src/draft.ts`, `fadeAway`, `made/` and `made/atlas.ts`."), "");
    world.git(&["stash", "--quiet", "--include-untracked"]);
    files::write(world.project.join(".gitignore"), "made/\r\n\r\n");
    remove(&world, "made");
    assert_eq!(remark(&world), "");
}

#[test]
fn a_folder_that_became_a_submodule_is_not_gone_where_that_is_not_checked_out() {
    let world = game();
    let commit = world.git(&["rev-parse", "HEAD"]);
    world.git(&["rm", "-r", "--quiet", "src/game"]);
    world.git(&["update-index", "--add", "--cacheinfo", &format!("160000,{},src/game", commit.trim())]);
    world.git(&["commit", "--quiet", "--message", "Split off the game"]);
    assert_eq!(remark_on(&world, "See `src/game/fade.ts`, `game/score.ts` and `src/game/`."), "");
}

#[test]
fn a_shallow_clone_says_nothing_until_it_has_the_history() {
    let origin = game();
    remove(&origin, "src/game/fade.ts");
    origin.git(&["clone", "--quiet", "--no-local", "--depth=1", ".", "../shallow"]);
    let world = origin.at(origin.home.join("shallow"));
    assert_eq!(remark_on(&world, "See `src/game/fade.ts`."), "");
    world.git(&["fetch", "--quiet", "--unshallow"]);
    assert_eq!(remark(&world), "src/game/fade.ts is gone");
}

#[test]
fn a_partial_clone_does_not_call_gone_what_may_have_been_renamed() {
    let origin = game();
    fs::remove_file(origin.project.join("src/game/sound.ts")).unwrap();
    fs::remove_file(origin.project.join("src/game/fade.ts")).unwrap();
    commit(&origin, "web/fade.ts", &format!("export const fade = '{}';\n// Moved\n", "fade".repeat(9)));
    origin.git(&["config", "uploadpack.allowFilter", "true"]);
    origin.git(&["clone", "--quiet", "--no-local", "--filter=blob:none", ".", "../partial"]);
    let world = origin.at(origin.home.join("partial"));
    assert_eq!(remark_on(&world, "See `game/fade.ts` and `game/sound.ts`."), "game/sound.ts is gone");
}

#[test]
fn a_folder_without_git_tells_only_of_what_was_seen_in_it() {
    let world = World::new();
    let world = world.at(world.home.join("plain"));
    files::write(world.project.join("src/fade.ts"), "fade\n");
    assert_eq!(remark_on(&world, "See `src/fade.ts` and `src/card.ts`."), "");
    fs::rename(world.project.join("src"), world.project.join("lib")).unwrap();
    assert_eq!(remark(&world), "src/fade.ts was renamed to lib/fade.ts");
    fs::remove_file(world.project.join("lib/fade.ts")).unwrap();
    assert_eq!(remark(&world), "src/fade.ts is gone");
}
