//! Notices, their channels, and the model that judges.

use std::sync::atomic::{AtomicUsize, Ordering};

use dreamkeep_protocol_tests::service::{Reply, Service};

use super::*;
use crate::dream_gates::{due, hold_sessions};
use crate::drift::commit_all;

#[cfg(target_os = "linux")]
#[test]
fn a_held_dream_is_told_once_on_each_channel() {
    let (world, _) = due(true);
    let webhook = Service::start(|_| Reply::empty(204));
    stand_in(&world, "notify-send", r#"echo "$3" >> "$HOME/desktop""#);
    stand_in(&world, "tell", r#"read -r line; printf '%s\n' "$line" >> "$1""#);
    set(&world, "notify.webhook", &webhook.url);
    set(&world, "notify.command", r#"["tell", "my notices"]"#);
    for now in ["2027-01-16T09:30:00Z", "2027-01-16T12:00:00Z"] {
        assert_eq!(tick(&world.when(now))["problems"], json!([]));
    }
    let posted = webhook.take_requests();
    assert_eq!((posted.len(), &posted[0].body["kind"]), (1, &json!("dream_held")));
    assert_eq!(files::read(world.home.join("desktop")), "shop: A dream waits for you\n");
    assert_eq!(serde_json::from_str::<Value>(&files::read(world.home.join("my notices"))).unwrap(), posted[0].body);
}

#[test]
fn a_held_dream_that_takes_over_from_another_is_no_news() {
    let (world, _) = due(false);
    set(&world, "notify.desktop", "false");
    set(&world, "dream.auto", "review");
    let told_after_dream = |day: usize| {
        hold_sessions(&world, &format!("2027-01-{}T12:00:00Z", day - 1), 5 * day..5 * day + 5);
        let project = tick(&world.when(&format!("2027-01-{day}T09:00:00Z")));
        assert_has(project["last_action"]["what"].text(), "is held");
        status(&world)["notifications"].items().len()
    };
    assert_eq!([told_after_dream(17), told_after_dream(19)], [1, 1]);
    world.when("2027-01-19T10:00:00Z").succeeds(&["dream", "apply"]);
    world.put("later.md", "We chose it yesterday.\n");
    leave_alone(&world);
    assert_eq!(told_after_dream(21), 2);
}

#[test]
fn a_failing_webhook_is_reported_without_its_secret_and_tried_again_after_a_pause() {
    let calls = AtomicUsize::new(0);
    let webhook =
        Service::start(move |_| Reply::empty(if calls.fetch_add(1, Ordering::Relaxed) < 2 { 500 } else { 200 }));
    let (world, _) = due(true);
    set(&world, "notify.desktop", "false");
    set(&world, "notify.webhook", &format!("{}/sesame", webhook.url));
    let problems = tick(&world)["problems"].to_string();
    assert_has(&problems, "answered 500");
    assert_lacks(&problems, "sesame");
    assert_eq!(webhook.take_requests().len(), 1);
    for (time, requests) in [("09:30:30", 0), ("09:31:00", 1), ("09:32:00", 0), ("09:33:00", 1), ("12:00:00", 0)] {
        tick(&world.when(&format!("2027-01-16T{time}Z")));
        assert_eq!(webhook.take_requests().len(), requests, "{time}");
    }
}

#[test]
fn dreams_that_keep_failing_are_told_of_once() {
    let (world, _) = due(false);
    let webhook = Service::start(|_| Reply::empty(200));
    set(&world, "notify.desktop", "false");
    set(&world, "notify.webhook", &webhook.url);
    fs::remove_file(world.memory().join("MEMORY.md")).unwrap();
    fs::create_dir(world.memory().join("MEMORY.md")).unwrap();
    for (hour, requests) in [(10, 0), (11, 0), (12, 1), (14, 0)] {
        assert_has(tick(&world.when(&format!("2027-01-16T{hour}:00:00Z")))["last_action"]["what"].text(), "failed");
        let posted = webhook.take_requests();
        assert_eq!(posted.len(), requests, "at {hour}");
        assert!(posted.iter().all(|request| request.body["kind"] == "dream_failing"));
    }
}

#[test]
fn a_scripted_model_is_asked_only_about_news_with_no_tools_and_within_the_budget() {
    let model = Service::start(|request| {
        let content = if request.body.to_string().contains("Disable") { "TELL: Payments are off." } else { "QUIET" };
        Reply::json(200, json!({ "choices": [{ "message": { "role": "assistant", "content": content } }] }))
    });
    let world =
        World::new().with_variable("OPENAI_BASE_URL", Some(&model.url)).with_variable("OPENAI_API_KEY", Some("k"));
    set(&world, "notify.desktop", "false");
    set(&world, "daemon.model", "openai:scripted");
    let asked_after = |subject: &str, time: &str| {
        if !subject.is_empty() {
            files::write(world.project.join("file"), subject);
            commit_all(&world, subject);
        }
        tick(&world.when(&format!("2027-01-15T{time}:00Z")));
        let requests = model.take_requests();
        assert!(requests.iter().all(|request| request.body["tools"].is_null()));
        requests.len()
    };
    let told = || world.json(&["daemon", "status"])["notifications"].take();
    assert_eq!(asked_after("", "09:00"), 0);
    assert_eq!((asked_after("Fix a typo", "09:01"), told()), (1, json!([])));
    assert_eq!(asked_after("Disable payments", "09:02"), 0);
    assert_eq!(asked_after("", "09:20"), 1);
    assert_eq!(told().each("body"), ["Payments are off."]);
    assert_has(&todays_log(&world), "<!-- outside -->\n> Payments are off.");
    assert_eq!(asked_after("", "10:00"), 0);

    set(&world, "dream.daily_tokens", "1");
    assert_eq!(asked_after("Disable more", "11:00"), 0);
    assert_has(&own_status(&world, &world.json(&["daemon", "status"]))["problems"].to_string(), "daily_tokens");
}
