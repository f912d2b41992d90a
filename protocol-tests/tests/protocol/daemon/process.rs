//! The daemon as a running process.

use super::*;
use crate::dream_gates::due;
use crate::drift::commit;

fn signal(process: &Process, name: &str) {
    let script = format!("kill -s {name} {}", process.id());
    assert!(std::process::Command::new("/bin/sh").args(["-c", &script]).status().unwrap().success());
}

#[test]
fn there_is_one_daemon_and_it_ends_cleanly_however_it_is_asked() {
    let world = World::new();
    assert_eq!(status(&world)["running"], false);
    let mut first = running(&world);
    assert_has(&world.fails(&["daemon", "run"]), "already running");
    signal(&first, "TERM");
    assert_eq!(first.wait(), Some(0));

    running(&world).kill();
    assert_eq!((&status(&world)["running"], &status(&world)["pid"]), (&json!(false), &Value::Null));
    let mut third = running(&world);
    assert_has(&world.succeeds(&["daemon", "stop"]), "Stopped");
    assert_eq!(third.wait(), Some(0));
    assert_has(&world.succeeds(&["daemon", "stop"]), "not running");
}

#[test]
fn start_detaches_one_daemon_and_uninstall_stops_it() {
    let Stopper(world) = &Stopper(World::new());
    let started = world.json(&["daemon", "start"]);
    assert_eq!(started["projects"].each("project"), [world.project.to_str().unwrap()]);
    assert_eq!(world.json(&["daemon", "start"])["pid"], started["pid"]);
    assert_has(&world.run(&["doctor"]).stdout, "running, with no service");
    assert_has(&world.succeeds(&["uninstall", "--dry-run"]), "stop it");
    assert_eq!(status(world)["running"], true);
    world.succeeds(&["uninstall", "--yes"]);
    assert_eq!(status(world)["running"], false);
}

#[test]
fn a_watch_brings_the_tick_forward() {
    let world = World::new();
    commit(&world, "first.txt", "");
    set(&world, "daemon.tick_seconds", "86400");
    let _daemon = running(&world);
    for name in ["second.txt", "third.txt"] {
        commit(&world, name, "");
        eventually("the commit is logged", || todays_log(&world).contains(name));
    }
    assert_eq!(status(&world)["watching"], "all");
}

/// The limit is lowered in a user namespace of the daemon's own, and so for nobody else.
#[cfg(target_os = "linux")]
#[test]
fn it_goes_on_when_the_system_has_no_watches_left() {
    let world = World::new();
    let confined = |then: &str| {
        let mut command = world.command("/usr/bin/unshare");
        let script = format!("echo 2 > /proc/sys/user/max_inotify_watches && exec {then}");
        command.args(["--user", "--map-root-user", "/bin/sh", "-c", &script]);
        command
    };
    if !confined("dreamkeep --version").output().is_ok_and(|outcome| outcome.status.success()) {
        return eprintln!("NOT RUN: this machine allows no user namespaces");
    }
    set(&world, "daemon.tick_seconds", "1");
    let _daemon = Process::spawn(&mut confined("dreamkeep daemon run"));
    eventually("the daemon says so", || status(&world)["watching"] == "partly");
    commit(&world, "later.txt", "");
    eventually("the commit is logged", || todays_log(&world).contains("later.txt"));
    assert_has(&world.run(&["doctor"]).stdout, "max_user_watches");
}

/// The ticks that log the other project's commits are quiet ones for this project.
#[test]
fn without_watches_it_polls_and_quiet_ticks_leave_a_project_alone() {
    let world = World::new();
    let blog = world.repository("blog");
    blog.succeeds(&["status"]);
    world.remember("Port", "Redis is on 6380.");
    set(&world, "daemon.watch", "false");
    set(&world, "daemon.tick_seconds", "1");
    let _daemon = running(&world);
    let before = Tree::of(world.memory());
    let seen = own_status(&world, &status(&world));
    for name in ["one.txt", "two.txt"] {
        commit(&blog, name, "");
        eventually("the commit is logged", || todays_log(&blog).contains(name));
    }
    before.assert_same_as(world.memory());
    assert_eq!(own_status(&world, &status(&world)), seen);

    fs::remove_dir_all(&blog.project).unwrap();
    world.put("editor.md", "Saved in an editor.\n");
    eventually("both are noticed", || {
        let status = status(&world);
        own_status(&blog, &status)["reason"] == "its folder is gone"
            && own_status(&world, &status)["last_action"]["what"] == "Indexed what had changed"
    });
}

/// The daemon's clock stands before the gates open, so any dream would be a server's.
#[test]
fn servers_do_not_dream_while_a_daemon_lives() {
    let (world, _) = due(false);
    let (control, _) = due(false);
    let mut daemon = running(&world.when("2027-01-15T13:00:00Z"));
    // By now the daemon has logged the note that cites a deleted file.
    let before = Tree::of(world.memory());
    let _servers = [world.serve(&[]), control.serve(&[])];
    let has_dreamt = |world: &World| world.json(&["dream", "status"])["status"] == "applied";
    eventually("the server that started later dreams", || has_dreamt(&control));
    before.assert_same_as(world.memory());

    daemon.kill();
    let _server = world.serve(&[]);
    eventually("a server dreams again", || has_dreamt(&world));
}
