//! Finds the commands in a shell line, well enough to tell which programs it runs. Nothing is expanded.

/// Words that run the command which follows them.
const LAUNCHERS: [&str; 20] = [
    "!", "{", "command", "do", "elif", "else", "env", "exec", "if", "nice", "nohup", "npx", "sudo", "then", "time",
    "timeout", "until", "watch", "while", "xargs",
];
const SHELLS: [&str; 8] = ["bash", "cmd", "dash", "fish", "powershell", "pwsh", "sh", "zsh"];
const DEEPEST_SHELL: usize = 4;

/// The words of each command in `script`. A command behind `sudo` or the like is given with and without it.
pub(crate) fn commands(script: &str) -> Vec<Vec<String>> {
    let mut found = Vec::new();
    gather(script, 0, &mut found);
    found
}

/// A program's name without its folder, its version or `.exe`.
pub(crate) fn program_name(word: &str) -> &str {
    let name = word.rsplit(['/', '\\']).next().unwrap_or(word);
    name.split('@').next().unwrap_or(name).trim_end_matches(".exe")
}

fn gather(script: &str, depth: usize, found: &mut Vec<Vec<String>>) {
    let is_prefix = |word: &str| {
        LAUNCHERS.contains(&program_name(word))
            || word.contains('=')
            || word.starts_with(|first: char| first == '-' || first.is_ascii_digit())
    };
    for written in split(&without_documents(script)) {
        let mut words = written[written.iter().position(|word| !is_prefix(word)).unwrap_or(0)..].to_vec();
        words[0] = program_name(&words[0]).to_owned();
        let substitutions = written.iter().filter_map(|word| Some(word.split_once("$(")?.1));
        let scripts = match words[0].as_str() {
            "eval" => &words[1..],
            shell if SHELLS.contains(&shell) => {
                let is_flag = |word: &String| {
                    word.starts_with(['-', '/'])
                        && (word.ends_with(['c', 'C']) || word.eq_ignore_ascii_case("-command"))
                };
                words.iter().position(is_flag).map_or(&[][..], |flag| &words[flag + 1..])
            }
            _ => &[],
        };
        for inner in substitutions.chain(scripts.iter().map(String::as_str)).filter(|_| depth < DEEPEST_SHELL) {
            gather(inner, depth + 1, found);
        }
        found.extend((written != words).then_some(written));
        found.push(words);
    }
}

/// `script` without the text of its here-documents, which is data.
fn without_documents(script: &str) -> String {
    let mut end: Option<&str> = None;
    let mut code = String::new();
    for line in script.lines() {
        if end.is_some() {
            end = end.filter(|end| line.trim() != *end);
            continue;
        }
        code.extend([line, "\n"]);
        let word = line.split_once("<<").map(|(_, rest)| rest.trim_start_matches(['-', ' ', '\'', '"']));
        end = word
            .and_then(|word| word.split(|c: char| !c.is_ascii_alphabetic() && c != '_').next())
            .filter(|word| !word.is_empty());
    }
    code
}

/// No command that it gives is empty.
fn split(script: &str) -> Vec<Vec<String>> {
    let mut commands = Vec::new();
    let mut words = Vec::new();
    let mut word = String::new();
    let mut quote = None;
    let mut characters = script.chars().peekable();
    while let Some(c) = characters.next() {
        match (quote, c) {
            (Some(open), _) if c == open => quote = None,
            // Any other backslash may be part of a Windows path.
            (None | Some('"'), '\\') => match characters.next_if(|next| "\"' ;\n".contains(*next)) {
                Some('\n') => {}
                escaped => word.push(escaped.unwrap_or(c)),
            },
            (Some(_), _) => word.push(c),
            (None, '"' | '\'') => quote = Some(c),
            (None, '#') if word.is_empty() => while characters.next_if(|next| *next != '\n').is_some() {},
            (None, ' ' | '\t' | '\r' | '<' | '>' | '\n' | ';' | '&' | '|' | '(' | ')' | '`') => {
                words.extend((!word.is_empty()).then(|| std::mem::take(&mut word)));
                if !" \t\r<>".contains(c) && !words.is_empty() {
                    commands.push(std::mem::take(&mut words));
                }
            }
            (None, _) => word.push(c),
        }
    }
    words.extend((!word.is_empty()).then_some(word));
    commands.extend((!words.is_empty()).then_some(words));
    commands
}
