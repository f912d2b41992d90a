//! Many processes, dying processes, and a cache that can go at any time.

use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;

use crate::index_file::reachable_notes;
use crate::prelude::*;

#[test]
fn servers_end_when_their_input_does() {
    let world = World::new();
    let mut clients: Vec<Client> = (0..10).map(|_| world.serve(&[])).collect();
    clients.iter_mut().for_each(Client::close_input);
    for client in &mut clients {
        assert_eq!(client.process().wait(), Some(0));
        client.wait_for_end_of_output();
    }
    assert_eq!(world.succeeds(&["serve"]), "", "a client may also leave before the handshake");
}

#[cfg(unix)]
#[test]
fn servers_end_when_their_parent_is_killed_though_their_input_stays_open() {
    let world = World::new();
    // The second command keeps the shell from replacing itself with the server.
    let start = |_| Client::stdio(world.command("/bin/sh").args(["-c", "dreamkeep serve; exit"]), Handshake::USUAL);
    let mut clients: Vec<Client> = (0..10).map(start).collect();
    clients.iter_mut().for_each(|client| client.process().kill());
    clients.iter_mut().for_each(Client::wait_for_end_of_output);
}

#[cfg(unix)]
#[test]
fn an_http_server_stops_cleanly_when_told_to_though_a_stream_is_open() {
    let world = World::new();
    let mut server = world.serve_http(&[]);
    let _client = server.legacy_sse();
    world.command("/bin/sh").args(["-c", &format!("kill -TERM {}", server.process.id())]).status().unwrap();
    assert_eq!(server.process.wait(), Some(0));
}

#[test]
fn eight_writers_lose_no_note_while_others_search() {
    let world = World::new();
    let is_done = AtomicBool::new(false);
    let write = |writer: usize| {
        let mut client = world.serve(&[]);
        for number in 0..25 {
            let title = format!("Fact {writer} {number}");
            let content = format!("Quokka w{writer}n{number}.");
            client.call("memory_write", json!({ "title": title, "content": content, "type": "project" }));
        }
    };
    let search = || {
        let mut client = world.serve(&["--role", "read-only"]);
        while !is_done.load(Ordering::Relaxed) {
            client.call("memory_search", json!({ "query": "quokka", "mode": "keyword" }));
        }
    };
    thread::scope(|scope| {
        scope.spawn(search);
        scope.spawn(search);
        let writers: Vec<_> = (0..8).map(|writer| scope.spawn(move || write(writer))).collect();
        let failures = writers.into_iter().filter_map(|writer| writer.join().err()).count();
        is_done.store(true, Ordering::Relaxed);
        assert_eq!(failures, 0);
    });

    let reachable = reachable_notes(&world);
    let hits = world.search("quokka", &["-k", "500"]);
    let mut found = hits.each("path");
    found.sort_unstable();
    assert_eq!(reachable.len(), 200);
    assert_eq!(found, reachable);
    assert_eq!(world.logged_kinds().len(), 200);
}

#[test]
fn a_writer_that_is_killed_leaves_all_of_its_change_or_none() {
    let world = World::new();
    for round in 0..4 {
        let mut client = world.serve(&[]);
        for number in 0..10 {
            let note = json!({ "title": format!("Fact {round} {number}"), "content": "Quokka.", "type": "project" });
            client.start("tools/call", json!({ "name": "memory_write", "arguments": note }));
        }
        let count = || world.memory().read_dir().map_or(0, Iterator::count);
        client.wait_for(|message| message["result"].is_object());
        let before = count();
        // The kill follows the next new file closely, to land inside an operation.
        (0..2000).take_while(|_| count() == before).for_each(|_| thread::sleep(std::time::Duration::from_micros(100)));
        client.process().kill();

        let operations = world.logged_kinds().len();
        let notes: Vec<String> = Tree::of(world.memory()).0.into_keys().filter(|path| path != "MEMORY.md").collect();
        assert_eq!(notes, reachable_notes(&world));
        assert_eq!(notes.len(), operations);
    }
}

fn searchable_world() -> World {
    let world = World::new();
    world.remember("Redis port", "Redis listens on 6380.");
    world.put("logs/2027/01/2027-01-10.md", "## 10:15 Cache\n\nMoved the cart to Redis.\n");
    world.conversation("talk").user("Redis will not start").assistant("Its port is taken.");
    world
}

#[test]
fn a_damaged_cache_is_rebuilt_with_the_same_results() {
    let world = searchable_world();
    let expected = world.search("redis port", &[]);
    assert_eq!(expected.items().len(), 4);
    type Damage = fn(&str, Vec<u8>) -> Vec<u8>;
    let damages: [Damage; 5] = [
        |_, _| Vec::new(),
        |_, bytes| bytes[..bytes.len() / 2].to_vec(),
        |_, bytes| bytes.iter().map(|byte| byte.wrapping_mul(31) ^ 0x5A).collect(),
        // The list of files stays, so the index still opens.
        |path, bytes| if path.ends_with("/list") { bytes } else { vec![0xFF; bytes.len()] },
        // It is still a list, of other numbers.
        |path, mut bytes| {
            let sizes =
                bytes.windows(13).position(|part| part == b"occurrences\":").filter(|_| path.ends_with("/list"));
            sizes.inspect(|at| bytes.insert(at + 13, b'9'));
            bytes
        },
    ];
    for damage in damages {
        let cache = Tree::of(world.cache());
        assert!(!cache.0.is_empty());
        cache.0.into_iter().for_each(|(path, bytes)| files::write(world.cache().join(&path), damage(&path, bytes)));
        assert_eq!(world.search("redis port", &[]), expected);
    }
}

#[test]
fn index_and_doctor_find_rot_that_has_left_a_large_segment_its_date() {
    for command in [&["index", "--mode", "keyword"][..], &["doctor"]] {
        let world = World::new();
        let filler: String = (0..3000).map(|number| format!("## Part {number}\n\nword{number}\n\n")).collect();
        world.put("big.md", filler + "## Port\n\nThe walrus is on 7777.\n");
        world.succeeds(&["index", "--mode", "keyword"]);
        let (path, mut bytes) = Tree::of(world.cache()).0.into_iter().max_by_key(|(_, bytes)| bytes.len()).unwrap();
        let file = world.cache().join(path);
        let at = bytes.windows(7).rposition(|part| part == b"on 7777").unwrap();
        let modified = file.metadata().unwrap().modified().unwrap();
        bytes[at + 6] = b'6';
        fs::write(&file, bytes).unwrap();
        fs::File::options().write(true).open(&file).unwrap().set_modified(modified).unwrap();
        assert_has(world.search("walrus", &[])[0]["text"].text(), "7776");
        world.run(command);
        assert_has(world.search("walrus", &[])[0]["text"].text(), "7777");
    }
}

#[test]
fn the_cache_can_be_deleted_under_a_running_server() {
    let world = searchable_world();
    let expected = world.search("redis port", &[]);
    let mut client = world.serve(&["--json"]);
    for _ in 0..3 {
        eventually("the cache is deleted", || fs::remove_dir_all(world.cache()).is_ok());
        let mut reply = Value::Null;
        eventually("nothing is pending", || {
            reply = client.data("memory_search", json!({ "query": "redis port", "mode": "keyword" }));
            reply["pending"] == 0
        });
        assert_eq!(reply["hits"], expected);
    }
}
