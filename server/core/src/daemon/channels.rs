//! The ways in which a notice reaches the user. Its text is always data, never part of a script.

use std::process::Command;
use std::time::Duration;

use dreamkeep_embed::http::{self, Client, NoReply};

use super::Notice;
use crate::base::child;
use crate::base::config::NotifySettings;
use crate::base::places::Places;
use crate::base::text::{clip, one_line};

const TIMEOUT: Duration = Duration::from_secs(10);

const APPLE_SCRIPT: &str =
    "on run words_\ndisplay notification (item 2 of words_) with title (item 1 of words_)\nend run";
const POWERSHELL_SCRIPT: &str = "Add-Type -AssemblyName System.Windows.Forms, System.Drawing; \
    $icon = New-Object Windows.Forms.NotifyIcon; $icon.Icon = [Drawing.SystemIcons]::Information; $icon.Visible = $true; \
    $icon.ShowBalloonTip(5000, $env:DREAMKEEP_TITLE, $env:DREAMKEEP_BODY, 'Info'); Start-Sleep 5; $icon.Dispose()";

#[derive(Clone, Copy)]
pub(super) enum Channel {
    Desktop,
    Webhook,
    Command,
}

/// Why a notice may not have arrived.
pub(super) enum SendFailure {
    /// It did not, and may yet.
    Temporary(String),
    /// It may have, or never will.
    Final(String),
}

impl Channel {
    pub(super) fn chosen(settings: &NotifySettings) -> impl Iterator<Item = Self> + use<> {
        let is_chosen = [settings.desktop, !settings.webhook.is_empty(), !settings.command.is_empty()];
        [Self::Desktop, Self::Webhook, Self::Command].into_iter().zip(is_chosen).filter_map(|(it, is)| is.then_some(it))
    }

    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Desktop => "desktop",
            Self::Webhook => "webhook",
            Self::Command => "command",
        }
    }

    pub(super) fn send(self, settings: &NotifySettings, places: &Places, notice: &Notice) -> Result<(), SendFailure> {
        let mut json = serde_json::json!(notice);
        // Chat services show this key, and read these signs in it as links and mentions.
        json["text"] = escaped(&format!("{}\n{}", notice.title, notice.body)).into();
        match (self, settings.command.as_slice()) {
            (Self::Webhook, _) => post(&settings.webhook, json.to_string()),
            (Self::Command, [program, arguments @ ..]) => {
                let mut command = Command::new(places.expand_home(program));
                run(command.args(arguments).current_dir(&places.home), notice, &format!("{json}\n"))
            }
            _ => run(&mut desktop_command(notice), notice, ""),
        }
    }
}

fn desktop_command(notice: &Notice) -> Command {
    let (program, arguments) = match std::env::consts::OS {
        "macos" => {
            ("osascript", ["-e", APPLE_SCRIPT, &format!("dreamkeep, {}", notice.title), &notice.body].map(String::from))
        }
        "windows" => ("powershell", ["-NoProfile", "-NonInteractive", "-Command", POWERSHELL_SCRIPT].map(String::from)),
        _ => ("notify-send", ["--app-name=dreamkeep", "--", &notice.title, &escaped(&notice.body)].map(String::from)),
    };
    let mut command = Command::new(program);
    command.args(arguments);
    command
}

fn escaped(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}

fn run(command: &mut Command, notice: &Notice, input: &str) -> Result<(), SendFailure> {
    let program = command.get_program().to_string_lossy().into_owned();
    command.env("DREAMKEEP_TITLE", &notice.title).env("DREAMKEEP_BODY", &notice.body);
    match child::run(command, input, TIMEOUT) {
        Ok(ended) if ended.code == Some(0) => Ok(()),
        Ok(ended) => {
            Err(SendFailure::Temporary(format!("{program} did not succeed: {}", clip(&one_line(&ended.errors), 200))))
        }
        Err(cause) => Err(SendFailure::Final(format!("{program}: {cause}"))),
    }
}

/// Messages name the origin alone, since the rest of a webhook's address is its secret.
fn post(address: &str, body: String) -> Result<(), SendFailure> {
    let url = http::parse_url(address).ok_or_else(|| SendFailure::Temporary("it is not an HTTP address".into()))?;
    let origin = http::origin(&url);
    let client = Client::new(&url).map_err(SendFailure::Temporary)?;
    match http::send(client.post(url).header("content-type", "application/json").timeout(TIMEOUT).body(body), 0) {
        Ok(reply) if reply.status.is_success() => Ok(()),
        Ok(reply) => Err(SendFailure::Temporary(format!("{origin} answered {}", reply.status.as_u16()))),
        Err(NoReply::Unreachable(cause)) => Err(SendFailure::Temporary(format!("{origin}: {cause}"))),
        Err(why) => Err(SendFailure::Final(format!("{origin}: {}", why.cause()))),
    }
}
