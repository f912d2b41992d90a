//! Short names for calls into features.

use super::Visit;
use crate::base::error::Result;
use crate::base::progress::Progress;
use crate::drift::Checker;
use crate::index::Models;
use crate::notes::MemoryDir;
use crate::project::Exclusion;
use crate::sessions::{Archive, Directory};

impl Visit<'_> {
    pub(super) fn record_written(&self, memory_dir: &MemoryDir, path: &str) {
        self.project_notes().record_written(&memory_dir.label(path));
    }

    pub(super) fn thorough_checker(&self) -> Result<Checker> {
        self.project_notes().thorough_checker()
    }

    pub(super) fn models(&self) -> Result<Models<'_>> {
        Models::new(self.places, &self.settings.embedding)
    }

    pub(super) fn exclusion(&self) -> Result<Exclusion<'_>> {
        Exclusion::load(self.places, &self.registry)
    }

    pub(super) fn directories(&self, archive: &Archive) -> Result<Vec<String>> {
        self.placement(archive).directories(self.project)
    }

    pub(super) fn status(
        &self,
        mode: super::Mode,
        budget: Option<std::time::Duration>,
        progress: &dyn Progress,
    ) -> Result<super::Status> {
        super::status::status(self, Some(mode), budget, progress)
    }

    pub(super) fn period(
        &self,
        since: Option<&str>,
        until: Option<&str>,
    ) -> Result<(Option<crate::base::clock::Time>, Option<crate::base::clock::Time>)> {
        self.context.period(since, until)
    }

    pub(super) fn own_directories(&self, archive: &Archive) -> Result<Vec<Directory>> {
        self.placement(archive).own_directories(self.project)
    }
}

impl super::Memory {
    pub(crate) fn upkeep(&self, progress: &dyn Progress) -> Result<super::BackgroundRound> {
        crate::daemon::background_round(self, progress)
    }
}
