//! Token spellings, sorted for binary search where they lie in the archive.

use crate::Result;
use crate::archive::{Archive, Array, Writer};

pub struct Vocabulary {
    spellings: Array<u8>,
    /// Where a spelling starts and ends, and its id.
    entries: Array<[u32; 3]>,
}

impl Vocabulary {
    pub fn write(mut tokens: Vec<(Vec<u8>, u32)>, writer: &mut Writer) -> Result<()> {
        tokens.sort_unstable();
        let mut spellings = Vec::new();
        let mut entries = Vec::new();
        for (spelling, id) in tokens {
            let start = spellings.len() as u32;
            spellings.extend(spelling);
            entries.push([start, spellings.len() as u32, id]);
        }
        writer.array("spellings", &spellings)?;
        writer.array("vocabulary", &entries)
    }

    pub fn load(archive: &Archive) -> Result<Vocabulary> {
        Ok(Vocabulary { spellings: archive.array("spellings")?, entries: archive.array("vocabulary")? })
    }

    pub fn id(&self, spelling: &[u8]) -> Option<u32> {
        let spellings = &*self.spellings;
        let found =
            self.entries.binary_search_by(|&[start, end, _]| spellings[start as usize..end as usize].cmp(spelling));
        found.ok().map(|index| self.entries[index][2])
    }
}
