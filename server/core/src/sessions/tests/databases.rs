//! Agents that keep their transcripts in SQLite, where rows change in place.

use super::*;

const MAIN: &str = "ses_d545a2024ffeEyUusNtaUSMury";

fn opencode(world: &World) -> Connection {
    Connection::open(&world.places.opencode_database).unwrap()
}

#[test]
fn a_streamed_reply_keeps_its_number_and_a_reverted_one_goes() {
    let mut world = World::with("opencode");
    world.import_cleanly();
    let agent = opencode(&world);
    let before = world.session(MAIN);
    let sql = format!(
        r#"INSERT INTO message VALUES ('msg_z', '{MAIN}', 1798176180000, 1, '{{"role":"assistant"}}');
           INSERT INTO part VALUES ('prt_z', 'msg_z', '{MAIN}', 1, 1, '{{"type":"text","text":"Stream"}}');"#
    );
    agent.execute_batch(&sql).unwrap();
    assert_eq!((world.import_cleanly(), world.session(MAIN).generation), (1, before.generation));

    agent.execute("UPDATE part SET data = replace(data, 'Stream', 'Streamed whole') WHERE id = 'prt_z'", []).unwrap();
    assert_eq!(world.import_cleanly(), 1);
    assert_eq!(world.grep("Streamed whole")[0].id, before.turn_id(before.next_number));
    assert_ne!(world.session(MAIN).generation, before.generation);

    agent.execute_batch("DELETE FROM part WHERE id = 'prt_z'; DELETE FROM message WHERE id = 'msg_z'").unwrap();
    world.import_cleanly();
    assert_eq!((world.grep("Stream"), world.session(MAIN).next_number), (vec![], before.next_number + 1));

    let kept = world.contents();
    agent.execute_batch("DELETE FROM part; DELETE FROM message; DELETE FROM session").unwrap();
    world.import_cleanly();
    assert_eq!(world.contents(), kept);
}

#[test]
fn the_upgrade_to_opencode_2_changes_no_turn() {
    let mut world = World::with("opencode");
    world.import_cleanly();
    let before = (world.session(MAIN), world.texts(MAIN));
    world.install("opencode-2");
    world.import_cleanly();
    assert_eq!((world.session(MAIN), world.texts(MAIN)), before);
    assert_eq!(world.grep("vacuumed nightly").len(), 1);
}

#[test]
fn a_half_migrated_database_warns_once_and_loses_nothing() {
    let mut world = World::with("opencode-2");
    let agent = opencode(&world);
    agent.execute_batch("ALTER TABLE session_message RENAME TO being_built").unwrap();
    assert_eq!((world.import().warnings.len(), world.grep("admin user list takes").len()), (1, 1));
    world.import_cleanly();
    let before = (world.session(MAIN), world.texts(MAIN));

    agent.execute_batch("ALTER TABLE being_built RENAME TO session_message").unwrap();
    agent.execute("DELETE FROM session_message WHERE session_id = ? AND seq > 3", [MAIN]).unwrap();
    agent.execute_batch("ALTER TABLE session_v2 ADD COLUMN never_seen TEXT").unwrap();
    world.import_cleanly();
    assert_eq!((world.session(MAIN), world.texts(MAIN)), before);
    assert_eq!(world.grep("vacuumed nightly").len(), 1);
}

#[test]
fn a_locked_database_warns_once_and_is_read_when_it_is_free() {
    let mut world = World::with("opencode");
    write(&world.transcript("a"), prompt("a", 1, "first"));
    let agent = opencode(&world);
    agent.pragma_update(None, "journal_mode", "DELETE").unwrap();
    agent.execute_batch("BEGIN EXCLUSIVE").unwrap();
    let report = world.import();
    assert!(matches!(&report.warnings[..], [only] if only.contains("locked")) && report.turns == 1, "{report:?}");
    assert_eq!(world.import_cleanly(), 0);
    agent.execute_batch("ROLLBACK").unwrap();
    assert!(world.import_cleanly() > 0);
    assert!(world.archive.coverage().unwrap().iter().all(|agent| agent.problems.is_empty()));
}

#[test]
fn an_opencode_fork_repeats_nothing() {
    let mut world = World::with("opencode");
    let sql = format!(
        "INSERT INTO session (id, project_id, slug, directory, title, version, time_created, time_updated)
            SELECT 'fork', project_id, slug, directory, title, version, time_updated + 9, time_updated + 9
            FROM session WHERE id = '{MAIN}';
         INSERT INTO message SELECT id || 'f', 'fork', time_created, time_updated, data
            FROM message WHERE session_id = '{MAIN}';
         INSERT INTO part SELECT id || 'f', message_id || 'f', 'fork', time_created, time_updated, data
            FROM part WHERE session_id = '{MAIN}';"
    );
    opencode(&world).execute_batch(&sql).unwrap();
    world.import_cleanly();
    let mut unforked = World::with("opencode");
    unforked.import_cleanly();
    assert_eq!(world.contents(), unforked.contents());
}

#[test]
fn openclaw_events_are_followed_in_the_database_and_in_older_files() {
    let mut world = World::with("openclaw");
    world.import_cleanly();
    let message = |id: &str| json!({ "type": "message", "id": id, "message": { "role": "user", "content": id } });
    let agent = Connection::open(world.places.openclaw.join("agents/main/agent/openclaw-agent.sqlite")).unwrap();
    let insert = "INSERT INTO transcript_events (session_id, seq, event_json, created_at)
        SELECT session_id, ?, ?, 1 FROM session_windows";
    agent.execute(insert, (18, "{oops")).unwrap();
    agent.execute(insert, (19, message("appended").to_string())).unwrap();
    let report = world.import();
    assert_eq!((report.turns, report.warnings.len(), world.grep("appended").len()), (1, 1, 1));

    let header = json!({ "type": "session", "id": "old", "cwd": SHOP });
    write(&world.places.openclaw.join("agents/main/sessions/x.jsonl"), format!("{header}\n{}\n", message("filed")));
    world.import_cleanly();
    assert_eq!(world.texts("old"), ["filed"]);
}
