//! Takes purged text out of a folder and out of its past, so that the rest can still be undone.
//!
//! The files and all their copies go through one filter. A copy that matched a file before thus matches it after.

use std::collections::HashMap;
use std::time::SystemTime;

use rusqlite::params;

use super::expiry::UNUSED_IMAGES;
use super::journal::system_time;
use super::{History, Intent, OperationKind};
use crate::base::error::Result;
use crate::notes::{Changeset, Document, MemoryDir};
use crate::store::{self, Sql};

/// What a purge leaves of files.
pub(crate) trait TextFilter {
    /// Whether the file goes whatever it holds, and its name with it.
    fn takes(&self, path: &str) -> bool;

    /// What is left of `text`, which the file holds or held. `None` where that is no file.
    fn apply(&self, path: &str, text: &str) -> Option<String>;
}

type Hash = Option<Vec<u8>>;

impl History {
    /// Visits each text that a wanted file of `memory_dir` has had, oldest first. There is none where the copy has expired.
    pub(crate) fn each_version(
        &self,
        memory_dir: &MemoryDir,
        is_wanted: impl Fn(&str) -> bool,
        mut visit: impl FnMut(&str, Option<Document>) -> Result<()>,
    ) -> Result<()> {
        let sql = "SELECT path, hash, min(modified) FROM (
                       SELECT path, before AS hash, before_modified AS modified, 2 * number AS place
                       FROM changes JOIN operations ON id = operation WHERE folder = ?1
                       UNION ALL
                       SELECT path, after, coalesce(after_modified, time * 1000000), 2 * number + 1
                       FROM changes JOIN operations ON id = operation WHERE folder = ?1)
                   WHERE hash IS NOT NULL GROUP BY path, hash ORDER BY max(place)";
        let versions: Vec<(String, Vec<u8>, Option<i64>)> = self.db.all(sql, [&memory_dir.key])?;
        for (path, hash, modified) in versions.into_iter().filter(|(path, ..)| is_wanted(path)) {
            let bytes = self.load_image("", &hash).ok();
            visit(&path, bytes.map(|bytes| Document::new(bytes, system_time(modified.unwrap_or_default()))))?;
        }
        Ok(())
    }

    /// Applies `edit` to the files of `memory_dir` and `filter` to their old copies. Drops the notices that are `is_named`.
    /// [`Self::finish_purge`] must follow.
    pub(crate) fn purge(
        &self,
        memory_dir: &MemoryDir,
        edit: impl FnMut(&mut Changeset) -> Result<()>,
        filter: &impl TextFilter,
        is_named: impl Fn(&str) -> bool,
    ) -> Result<()> {
        // Held to the end, or an undo could bring a file back in between.
        let lock = memory_dir.dir.is_dir().then(|| self.lock(memory_dir)).transpose()?;
        if let Some(lock) = &lock {
            self.transact_under(lock, memory_dir, &Intent::new(OperationKind::Purge), edit)?;
        }
        let db = &self.db;
        let transaction = store::begin_write(db)?;
        let sql = "SELECT operation, place, path, before, after, kind = 'purge'
                   FROM changes JOIN operations ON id = operation WHERE folder = ?";
        let changes: Vec<(String, i64, String, Hash, Hash, bool)> = db.all(sql, [&memory_dir.key])?;
        let mut filtered = HashMap::new();
        let empty = Some(blake3::hash(b"").as_bytes().to_vec());
        for (operation, place, path, before, after, is_purge) in changes {
            if !is_purge && !filter.takes(&path) {
                let old = self.filter_image(filter, &path, &before, &mut filtered)?;
                let new = self.filter_image(filter, &path, &after, &mut filtered)?;
                if (&old, &new) == (&before, &after) {
                    continue;
                }
                // An index that was made for a purged pointer is left empty, and that is no change to undo.
                if old != new && (&old, &new) != (&None, &empty) {
                    let sql = "UPDATE changes SET before = ?, after = ? WHERE operation = ? AND place = ?";
                    db.run(sql, params![old, new, operation, place])?;
                    continue;
                }
            }
            db.run("DELETE FROM changes WHERE operation = ? AND place = ?", params![operation, place])?;
            db.run("UPDATE operations SET files = files - 1 WHERE id = ? AND files > 0", [&operation])?;
            // An import, and its undo, stand for conversations too.
            db.run("DELETE FROM operations WHERE id = ?1 AND NOT EXISTS (SELECT 1 FROM changes WHERE operation = ?1)
                 AND NOT EXISTS (SELECT 1 FROM operations AS it WHERE it.id IN (?1, operations.undoes) AND it.kind = 'import')", [&operation])?;
        }
        for notice in self.notices(memory_dir, false)?.iter().filter(|notice| is_named(notice)) {
            db.execute("DELETE FROM notices WHERE folder = ? AND text = ?", [&memory_dir.key, notice])?;
        }
        Ok(transaction.commit()?)
    }

    /// Lists the purge `id`, and rewrites the file without the copies that nothing needs.
    pub(crate) fn finish_purge(&self, memory_dir: &MemoryDir, id: &str) -> Result<()> {
        if !self.db.has_row("SELECT 1 FROM operations WHERE id = ?", [id])? {
            self.list(memory_dir, &Intent { id: id.to_owned(), ..Intent::new(OperationKind::Purge) })?;
        }
        self.erase_unused_copies()
    }

    /// The key of each folder that has been written to.
    pub(crate) fn folders(&self) -> Result<Vec<String>> {
        self.db.all("SELECT DISTINCT folder FROM operations", [])
    }

    pub(crate) fn erase_unused_copies(&self) -> Result<()> {
        self.db.execute(&format!("DELETE {UNUSED_IMAGES}"), [])?;
        store::erase_remains(&self.db)
    }

    /// The hash of what is left of a copy. One that has expired or is damaged stays as it is.
    fn filter_image(
        &self,
        filter: &impl TextFilter,
        path: &str,
        image: &Hash,
        filtered: &mut HashMap<(String, Vec<u8>), Hash>,
    ) -> Result<Hash> {
        let Some(hash) = image else { return Ok(None) };
        let key = (path.to_owned(), hash.clone());
        if let Some(left) = filtered.get(&key) {
            return Ok(left.clone());
        }
        let Ok(bytes) = self.load_image("", hash) else { return Ok(image.clone()) };
        let document = Document::new(bytes, SystemTime::UNIX_EPOCH);
        let left = match filter.apply(path, &document.text) {
            Some(text) if text == document.text => image.clone(),
            Some(text) => Some(self.store_image(&document.encode(&text))?.to_vec()),
            None => None,
        };
        filtered.insert(key, left.clone());
        Ok(left)
    }
}
