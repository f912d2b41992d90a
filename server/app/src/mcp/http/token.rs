//! The owner's bearer token.

use std::io::Write;

use dreamkeep_core::secret::new_token;
use dreamkeep_core::{Error, Places, Result, disk};

/// The token and where the user finds it: `DREAMKEEP_TOKEN`, else a private file that is made once.
pub fn load(places: &Places) -> Result<(String, String)> {
    if let Some(token) = std::env::var("DREAMKEEP_TOKEN").ok().filter(|token| !token.trim().is_empty()) {
        return Ok((token.trim().to_owned(), "DREAMKEEP_TOKEN".to_owned()));
    }
    let path = places.config.join("http-token");
    if !path.exists() {
        disk::create_private_dir(&places.config)?;
        let token = new_token()?;
        let mut file =
            tempfile::NamedTempFile::new_in(&places.config).map_err(|cause| Error::io("write", &path, &cause))?;
        writeln!(file, "{token}").map_err(|cause| Error::io("write", &path, &cause))?;
        // Where another server has just made one, that one counts.
        let _ = file.persist_noclobber(&path);
    }
    let token = std::fs::read_to_string(&path).map_err(|cause| Error::io("read", &path, &cause))?;
    if token.trim().is_empty() {
        return Err(Error::failed(format!("{} is empty", path.display())).hint("delete it, and a new token is made"));
    }
    Ok((token.trim().to_owned(), path.display().to_string()))
}
