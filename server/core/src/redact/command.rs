//! Passwords on command lines. `-p` means a password to one program and a port to the next, so the program decides.

use std::ops::Range;

use super::assignment::{after_user, is_password};
use super::span::{Slot, following, is_name_byte, preceding, run};
use super::value;

/// How far behind its program a flag may stand, which keeps the scan linear.
const REACH: usize = 400;
const USER_FLAGS: [&str; 4] = ["-u", "-U", "--user", "--username"];

/// Where a program takes its password.
#[derive(Clone, Copy)]
pub(super) enum Form {
    /// After one of these flags, with or without a space.
    Flag(&'static [&'static str]),
    /// Joined to this flag. Alone, the flag asks for it.
    Joined(&'static str),
    /// After one of these flags, a user's name and this character.
    AfterUser(&'static [&'static str], char),
    /// After `-p`, where the word is the subcommand of a program that logs in.
    Login,
    /// After the keyword `-p` of any program that is also given a user.
    BesideUser,
    /// In the `echo` that is piped into it or in a here-string, after a user's name and this character if there is one.
    Piped(Option<char>),
    /// It is the first argument that looks like one, past this many.
    Bare(usize),
    /// The word is a function that is given a user and a password, or a heading over them.
    Pair,
    /// It is the argument with this number, not counting flags, where there is this flag.
    Argument(usize, &'static str),
}

/// A keyword also stands for the programs whose names begin with it, such as `mysqldump`.
pub(super) const PROGRAMS: [(&str, Form); 23] = [
    ("login", Form::Login),
    (" -p ", Form::BesideUser),
    ("mysql,mariadb,7z,unrar", Form::Joined("-p")),
    ("xfreerdp", Form::Joined("/p:")),
    ("openssl", Form::Joined("pass:")),
    ("mongo,sshpass,cqlsh,cypher-shell,rabbitmqadmin,couchbase-cli,unlock-keychain", Form::Flag(&["-p"])),
    ("sqlcmd,bcp,isql,osql,tsql,mosquitto_,ipmitool,zip,unzip", Form::Flag(&["-P"])),
    ("redis-cli,redis-benchmark,valkey-cli,keydb-cli", Form::Flag(&["-a", "--pass"])),
    ("ldap,add-generic-password", Form::Flag(&["-w"])),
    ("plink,pscp,putty", Form::Flag(&["-pw"])),
    ("ssh-keygen", Form::Flag(&["-N", "-P"])),
    ("gh secret set", Form::Flag(&["-b", "--body"])),
    ("curl", Form::AfterUser(&["-u", "-U", "--user", "--proxy-user"], ':')),
    ("smbclient,rpcclient", Form::AfterUser(&["-U", "--user"], '%')),
    ("lftp", Form::AfterUser(&["-u"], ',')),
    ("sqlplus,expdp,impdp", Form::AfterUser(&[""], '/')),
    ("--password-stdin,--with-token,sudo -S,passwd --stdin", Form::Piped(None)),
    ("chpasswd", Form::Piped(Some(':'))),
    ("vault login,bao login,operator unseal,net use,ConvertTo-SecureString", Form::Bare(0)),
    ("net user,wpa_passphrase", Form::Bare(1)),
    ("authenticate,signin,sign_in,creds", Form::Pair),
    ("htpasswd", Form::Argument(3, "-b")),
    ("add_user,change_password", Form::Argument(2, "")),
];

pub(super) fn find(text: &str, keyword: Range<usize>, form: Form) -> Option<Range<usize>> {
    let bytes = text.as_bytes();
    let program_end = keyword.end + run(&bytes[keyword.end..], 20, is_name_byte);
    let program_end = program_end + if text[program_end..].starts_with(".exe") { 4 } else { 0 };
    let is_program = !text[..keyword.start].ends_with(|c: char| c.is_ascii_alphanumeric())
        && text[program_end..].starts_with([' ', '\t']);
    let arguments = || words(text, program_end).take_while(move |_| is_program);
    let line = || preceding(text, keyword.start, REACH).rsplit('\n').next().unwrap_or_default();
    let after = |flags: &'static [&str]| {
        arguments().filter_map(move |(at, word)| {
            let rest = flags.iter().find_map(|flag| Some((flag, word.strip_prefix(flag)?)));
            match rest? {
                (_, "") => words(text, at + word.len()).next().map(|(at, _)| at),
                (flag, rest) if rest.starts_with('=') => Some(at + flag.len() + 1),
                (flag, _) => (flag.len() <= 2).then_some(at + flag.len()),
            }
        })
    };
    let literal = |at: usize| Slot::at(text, at).secret(is_argument);
    match form {
        // The first only: a later one belongs to the program that this one runs.
        Form::Flag(flags) => literal(after(flags).next()?),
        Form::Joined(flag) => {
            let (at, _) = arguments().find(|(_, word)| word.len() > flag.len() && word.starts_with(flag))?;
            // A long option that has lost a dash.
            let is_option = ["-password", "-print-", "-protocol", "-port"].iter().any(|it| text[at..].starts_with(it));
            literal(at + flag.len()).filter(|_| !is_option)
        }
        Form::AfterUser(flags, separator) => {
            let found = after(flags).find_map(|at| Slot::at(text, at).after(separator))?.secret(is_argument)?;
            // Oracle's `user/password@service`.
            let service = text[found.clone()].rfind('@').filter(|_| separator == '/');
            Some(found.start..service.map_or(found.end, |at| found.start + at)).filter(|it| !it.is_empty())
        }
        Form::Login => {
            let Some(at) = after(&["-p"]).next() else { return after_user(text, keyword.end) };
            let known = ["docker", "podman", "buildah", "skopeo", "nerdctl", "az", "oc", "cf", "registry", "oras"];
            let is_sure = line().split_whitespace().next_back().is_some_and(|word| known.contains(&word))
                || arguments().any(|(_, word)| USER_FLAGS.contains(&word));
            if is_sure { literal(at) } else { Slot::at(text, at).secret(value::is_unmistakable) }
        }
        Form::BesideUser => {
            let found = Slot::at(text, keyword.end).secret(value::is_unmistakable)?;
            let mut around = line().split(' ').chain(words(text, found.end).map(|(_, word)| word));
            around.any(|word| USER_FLAGS.contains(&word)).then_some(found)
        }
        Form::Pair => after_user(text, keyword.end),
        Form::Piped(separator) => {
            let echoed = || {
                let line = line();
                let (producer, _) = line.rsplit_once('|')?;
                let echo = keyword.start - line.len() + producer.rfind("echo ")? + "echo".len();
                Some(words(text, echo).find(|(_, word)| !matches!(*word, "-n" | "-e"))?.0)
            };
            let slot = Slot::at(text, after(&["<<<"]).next().or_else(echoed)?);
            if let Some(separator) = separator { slot.after(separator)? } else { slot }.secret(is_argument)
        }
        Form::Bare(skipped) => {
            let is_option = |word: &str| {
                let name = word.split([':', '=']).next().unwrap_or(word).trim_start_matches(['-', '/']);
                word.trim_start_matches(['"', '\'']).starts_with(r"\\")
                    || (name != word && value::is_words(name) && value::is_spoken(name))
            };
            // Prose mentions these commands too, and goes on with words.
            let mut slots = arguments()
                .filter(|(_, word)| !is_option(word))
                .skip(skipped)
                .take(2)
                .map(|(at, _)| Slot::at(text, at));
            slots.find_map(|slot| slot.secret(|word| is_password(word, slot.is_quoted())))
        }
        Form::Argument(number, flag) => {
            let is_flag = |word: &str| word.starts_with('-');
            let has_flag = match flag.strip_prefix('-') {
                Some(letter) => arguments().any(|(_, word)| is_flag(word) && word.contains(letter)),
                None => line().contains("rabbitmqctl"),
            };
            // `htpasswd -n` takes no file, so it is the last of them.
            let (at, _) = arguments().filter(|(_, word)| !is_flag(word)).take(number).skip(1).last()?;
            literal(at).filter(|_| has_flag)
        }
    }
}

/// The words of the command from `at` on, each with its place. A backslash continues the line.
fn words(text: &str, at: usize) -> impl Iterator<Item = (usize, &str)> {
    let pieces = following(text, at, REACH).split_inclusive([' ', '\t', '\n']);
    let placed = pieces.scan((at, false), |(at, has_ended), piece| {
        let word = piece.trim_end();
        if *has_ended || matches!(word, "|" | "||" | "&&" | ";") {
            return None;
        }
        *has_ended = (piece.ends_with('\n') && word != "\\") || word.ends_with([';', '`']) && word.len() > 1;
        *at += piece.len();
        Some((*at - piece.len(), word))
    });
    placed.filter(|(_, word)| !matches!(*word, "" | "\\"))
}

/// Whether what stands in a password's place is one, and not a port or the next flag.
fn is_argument(word: &str) -> bool {
    let is_port = word.trim_end_matches("/tcp").split([':', '.']).all(|part| part.parse::<u16>().is_ok());
    let is_short = (4..6).contains(&word.len()) && word.bytes().any(|byte| byte.is_ascii_digit());
    // Manuals write `-p PASSWD`.
    let is_capitals = word.len() < 12 && word.bytes().all(|byte| byte.is_ascii_uppercase());
    !is_port && !is_capitals && !word.starts_with("--") && (is_short || is_password(word, true))
}
