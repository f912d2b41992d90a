//! Tokens, and other unguessable names.

use crate::base::error::{Error, Result};

/// Redaction and the leak guard know it by its prefix, so that nobody can read it in a transcript or a note.
pub fn new_token() -> Result<String> {
    Ok(format!("dk_{}", unguessable()?))
}

pub fn unguessable() -> Result<String> {
    let mut bytes = [0_u8; 24];
    getrandom::fill(&mut bytes)
        .map_err(|cause| Error::failed(format!("the system gives no random numbers: {cause}")))?;
    Ok(bytes.iter().map(|byte| format!("{byte:02x}")).collect())
}
