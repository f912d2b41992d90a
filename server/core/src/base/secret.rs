//! Tokens, and other unguessable names.

use crate::base::error::{Error, Result};

/// Its start lets redaction and the leak guard know it, so that no transcript or note hands it to another token.
pub fn new_token() -> Result<String> {
    Ok(format!("dk_{}", unguessable()?))
}

pub fn unguessable() -> Result<String> {
    let mut bytes = [0_u8; 24];
    getrandom::fill(&mut bytes)
        .map_err(|cause| Error::failed(format!("the system gives no random numbers: {cause}")))?;
    Ok(bytes.iter().map(|byte| format!("{byte:02x}")).collect())
}
