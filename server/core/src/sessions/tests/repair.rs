//! Rows that SQLite finds sound, but that hold no turn's number.

use super::*;

#[test]
fn a_garbled_turn_number_is_named_and_mended_with_no_turn_lost() {
    let columns =
        [("sessions", "next_number"), ("blocks", "first_number"), ("blocks", "last_number"), ("origins", "number")];
    for (table, column) in columns {
        for garbage in ["-1", "4294967295", "9223372036854775807", "'text'"] {
            let mut world = World::with("codex");
            world.import_cleanly();
            let before = world.contents();
            let case = format!("{table}.{column} = {garbage}");
            let db = &world.archive.connection;
            let garble =
                format!("UPDATE {table} SET {column} = {garbage} WHERE {column} = (SELECT max({column}) FROM {table})");
            assert!(db.execute(&garble, []).unwrap() > 0);

            assert!((archive::SCHEMA.inspect)(db).unwrap().is_some(), "{case}");
            (archive::SCHEMA.mend)(db).unwrap();
            assert_eq!((archive::SCHEMA.inspect)(db).unwrap(), None, "{case}");
            assert_eq!(world.contents(), before, "{case}");
            world.import_cleanly();
            assert_eq!(world.contents(), before, "{case}");
        }
    }
}

#[test]
fn an_id_with_an_impossible_turn_number_is_no_id() {
    let session = session_id(Agent::Codex, "a");
    assert_eq!(parse_id(&format!("{session}-7")), Some((session.as_str(), Some(7))));
    assert_eq!(parse_id(&format!("{session}-{}", u32::MAX)), None);
}
