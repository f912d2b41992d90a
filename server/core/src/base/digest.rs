//! Stable hashes. Ids and stored names come from these, so they can never change.

/// Crockford's alphabet: no letters that are read as digits.
const ALPHABET: &[u8; 32] = b"0123456789abcdefghjkmnpqrstvwxyz";

/// The first 64 bits of the BLAKE3 hash of `parts`, each followed by a zero byte.
pub(crate) fn hash64(parts: &[&[u8]]) -> u64 {
    let mut hasher = blake3::Hasher::new();
    for part in parts {
        hasher.update(part).update(&[0]);
    }
    let mut first = [0; 8];
    hasher.finalize_xof().fill(&mut first);
    u64::from_le_bytes(first)
}

/// A name of `length` characters (at most 12) for `parts`.
pub(crate) fn short_id(parts: &[&[u8]], length: usize) -> String {
    let hash = hash64(parts);
    (0..length.min(12)).map(|place| char::from(ALPHABET[(hash >> (5 * place)) as usize & 31])).collect()
}

/// Whether `text` could have come from [`short_id`] with this `length`.
pub(crate) fn is_short_id(text: &str, length: usize) -> bool {
    text.len() == length && text.bytes().all(|byte| ALPHABET.contains(&byte))
}

/// The revision of a file that holds `bytes`.
pub(crate) fn revision(bytes: &[u8]) -> String {
    short_id(&[bytes], 12)
}
