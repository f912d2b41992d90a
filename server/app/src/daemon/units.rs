//! What systemd and launchd need: the file that describes the service, and the commands that act on it.

use std::path::{Path, PathBuf};

/// In each file of ours, so that no other is ever replaced or removed.
pub(super) const SIGNATURE: &str = "Written by `dreamkeep daemon install`";
const UNIT: &str = "dreamkeep.service";
const LABEL: &str = "dreamkeep.daemon";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Manager {
    Systemd,
    Launchd { user: u32 },
}

#[derive(Clone, Copy)]
pub(super) enum Action {
    /// Reads the files anew.
    Reload,
    /// Lifts a ban that outlasts the service's file.
    Allow,
    /// Starts it now and at each login.
    Enable,
    Start,
    Disable,
}

impl Manager {
    /// The system's usual one comes first.
    pub(super) fn all() -> Vec<Self> {
        #[cfg(unix)]
        // SAFETY: the call has no arguments and cannot fail.
        let launchd = Self::Launchd { user: unsafe { libc::getuid() } };
        #[cfg(not(unix))]
        let launchd = Self::Launchd { user: 0 };
        match std::env::consts::OS {
            "macos" => vec![launchd, Self::Systemd],
            "windows" => Vec::new(),
            _ => vec![Self::Systemd, launchd],
        }
    }

    pub(super) fn is_on_path(self) -> bool {
        let program = if self == Self::Systemd { "systemctl" } else { "launchctl" };
        dreamkeep_core::child::on_path(program).next().is_some()
    }

    pub(super) fn file(self, home: &Path) -> PathBuf {
        let config = std::env::var_os("XDG_CONFIG_HOME").map(PathBuf::from).filter(|folder| folder.is_absolute());
        match self {
            Self::Systemd => config.unwrap_or_else(|| home.join(".config")).join("systemd/user").join(UNIT),
            Self::Launchd { .. } => home.join(format!("Library/LaunchAgents/{LABEL}.plist")),
        }
    }

    /// The program and its arguments. `None` where this manager needs no such step.
    pub(super) fn command(self, action: Action, file: &Path) -> Option<Vec<String>> {
        let words = |words: &[&str]| Some(words.iter().map(|&word| word.to_owned()).collect());
        let Self::Launchd { user } = self else {
            return match action {
                Action::Reload => words(&["systemctl", "--user", "daemon-reload"]),
                Action::Allow => None,
                Action::Enable => words(&["systemctl", "--user", "enable", "--now", UNIT]),
                Action::Start => words(&["systemctl", "--user", "start", UNIT]),
                Action::Disable => words(&["systemctl", "--user", "disable", "--now", UNIT]),
            };
        };
        let domain = format!("gui/{user}");
        let target = format!("gui/{user}/{LABEL}");
        match action {
            Action::Reload => None,
            Action::Allow => words(&["launchctl", "enable", &target]),
            Action::Enable => words(&["launchctl", "bootstrap", &domain, &file.to_string_lossy()]),
            Action::Start => words(&["launchctl", "kickstart", &target]),
            Action::Disable => words(&["launchctl", "bootout", &target]),
        }
    }

    /// The file's text. The daemon is started again after a failure, and not after `daemon stop`.
    pub(super) fn text(self, words: &[String], path: &str, log: &Path) -> String {
        if self == Self::Systemd {
            let quoted = |word: &str| {
                format!(
                    "\"{}\"",
                    word.replace('\\', "\\\\").replace('"', "\\\"").replace('\n', "\\n").replace('%', "%%")
                )
            };
            // Variables are expanded in the arguments, and not in the program's path.
            let word = |(place, word): (usize, &String)| {
                quoted(&if place == 0 { word.clone() } else { word.replace('$', "$$") })
            };
            let command = words.iter().enumerate().map(word).collect::<Vec<_>>().join(" ");
            let path = quoted(&format!("PATH={path}"));
            return format!(
                "# {SIGNATURE}. Make changes with `systemctl --user edit dreamkeep`.\n\
                 [Unit]\nDescription=dreamkeep, the memory of coding agents\n\n\
                 [Service]\nExecStart={command}\nEnvironment={path}\nRestart=on-failure\nRestartSec=30\n\n\
                 [Install]\nWantedBy=default.target\n"
            );
        }
        let string = |text: &str| {
            format!("<string>{}</string>", text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;"))
        };
        let words = words.iter().map(|word| string(word)).collect::<String>();
        let path = string(path);
        let log = string(&log.to_string_lossy());
        format!(
            "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<!-- {SIGNATURE}. -->\n<plist version=\"1.0\">\n<dict>\n\
             <key>Label</key><string>{LABEL}</string>\n\
             <key>ProgramArguments</key><array>{words}</array>\n\
             <key>EnvironmentVariables</key><dict><key>PATH</key>{path}</dict>\n\
             <key>StandardErrorPath</key>{log}\n\
             <key>RunAtLoad</key><true/>\n\
             <key>KeepAlive</key><dict><key>SuccessfulExit</key><false/></dict>\n\
             <key>ThrottleInterval</key><integer>30</integer>\n\
             </dict>\n</plist>\n"
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn odd_paths_stay_one_word_for_both_managers() {
        let words = ["/a b/50%/dreamkeep", "/\"$HOME\"\n<&>"].map(String::from);
        let text = |manager: Manager| manager.text(&words, "/bin", Path::new("/log"));
        assert!(text(Manager::Systemd).contains(r#"ExecStart="/a b/50%%/dreamkeep" "/\"$$HOME\"\n<&>""#));
        let arguments = "<array><string>/a b/50%/dreamkeep</string><string>/\"$HOME\"\n&lt;&amp;&gt;</string></array>";
        assert!(text(Manager::Launchd { user: 501 }).contains(arguments));
    }
}
