//! What hooks tell an agent. Nothing here imports, indexes, repairs or waits for a writer.

use super::{Access, Memory, Visit};
use crate::base::error::Result;
use crate::drift::Timeout;
use crate::notes::MemoryDir;
use crate::recall::{self, Conversation, Finder, Hint, Hook, Injection, Ledger, Occasion, Opening};
use crate::search::Corpus;
use crate::sessions::{Agent, Archive};

impl Memory {
    /// What `conversation` should be told on this occasion, if anything.
    pub fn recall(&self, conversation: &Conversation, occasion: &Occasion) -> Result<Option<Injection>> {
        if matches!(occasion, Occasion::Tool(tool) if tool.is_empty()) {
            return Ok(None);
        }
        let memory = Self { access: Access { writes: false, other_projects: false }, ..self.read_only() };
        let visit = Visit::reading(&memory)?;
        let ledger = Ledger::read(&self.places, visit.project, conversation, self.clock.now());
        let hooks = &visit.settings.hooks;
        let drift_of = visit.drift_test(Timeout::Glance);
        let checked = |hints: Vec<Hint>| hints.into_iter().map(|hint| hint.checked(&drift_of)).collect::<Vec<_>>();
        let injection = match occasion {
            Occasion::Start(opening) if hooks.start => visit.opening(conversation, *opening, &ledger)?,
            Occasion::Prompt(prompt) if hooks.prompt => {
                let (stores, retracted) = (visit.stores(), visit.retracted()?);
                let finder = Finder {
                    corpus: Corpus { markdown: stores.markdown.snapshot(), sessions: stores.sessions.snapshot() },
                    files: &visit.markdown_files()?,
                    archive: &visit.archive_as_it_is()?,
                    conversation,
                    ledger: &ledger,
                    retracted: &retracted,
                };
                ledger.hints(Hook::Prompt, &checked(finder.hints(prompt)))
            }
            Occasion::Tool(tool) if hooks.tool => {
                ledger.hints(Hook::Tool, &checked(recall::rules_for(tool, &visit.memory_dirs, visit.project, &ledger)))
            }
            _ => None,
        };
        let reopening = match occasion {
            Occasion::Start(Opening::Compacted) if injection.is_none() => ledger.compaction(),
            Occasion::Start(_) => None,
            _ if conversation.quietly_compacted_at().is_some_and(|time| ledger.is_behind(time)) => {
                let opening = hooks.start.then(|| visit.opening(conversation, Opening::Compacted, &ledger));
                opening.transpose()?.flatten().or_else(|| ledger.compaction())
            }
            _ => None,
        };
        Ok(reopening.into_iter().chain(injection).reduce(Injection::and))
    }
}

impl Visit<'_> {
    fn opening(&self, conversation: &Conversation, opening: Opening, ledger: &Ledger) -> Result<Option<Injection>> {
        // These two keep injected text in the transcript, so a resumed conversation still has it.
        let keeps_text = matches!(conversation.agent, Agent::ClaudeCode | Agent::Codex);
        if opening == Opening::Resumed && keeps_text && ledger.has_started() {
            return Ok(None);
        }
        let places = &self.memory.places;
        let loaded = self.project.folder_that_claude_loads(places).filter(|_| conversation.agent == Agent::ClaudeCode);
        let loaded = loaded.map(|folder| MemoryDir::new(places, &folder, "").dir);
        let mut sections = recall::index_sections(
            self.memory_dirs.iter().filter(|memory_dir| Some(&memory_dir.dir) != loaded.as_ref()).collect(),
            &self.project.checkout,
        );
        sections.push(self.team_section(recall::room_left_by(&sections)));
        self.take_notices();
        self.note_held_dream()?;
        sections.extend(self.take_notices());
        // A hook may not write to the dreams' own record of what was told.
        let shared = Ledger::shared(places, self.project, self.memory.clock.now());
        let news = self.dream_news(false)?.filter(|(id, _)| !shared.has_shown(id));
        sections.extend(news.as_ref().map(|(_, text)| text.clone()));
        let archive = self.archive_as_it_is()?;
        let (sessions, retracted) = (self.sessions(&archive)?, self.retracted()?);
        sections.push(recall::handover(&archive, &sessions, self.project, conversation, &retracted)?);
        let news = news.map(|(id, text)| shared.news(id, &text));
        Ok(ledger.opening(&sections).into_iter().chain(news).reduce(Injection::and))
    }

    /// Notes are still worth recalling while the archive cannot be read.
    fn archive_as_it_is(&self) -> Result<Archive> {
        Archive::open(&self.memory.places).or_else(|error| {
            tracing::warn!("{error}");
            Archive::empty()
        })
    }
}
