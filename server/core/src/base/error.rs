//! The one error type: a cause, and where there is one, the next step.

use std::fmt;
use std::path::Path;

/// The result of every fallible operation in this crate.
pub type Result<T> = std::result::Result<T, Error>;

/// What a caller can do about an error.
#[derive(Debug, Clone, Copy, PartialEq, Eq, serde::Serialize, schemars::JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum ErrorKind {
    /// The request is malformed or over a limit.
    Invalid,
    /// The id, path or operation names nothing.
    NotFound,
    /// Going on would lose somebody's edit.
    Conflict,
    /// The caller may not do this.
    Refused,
    /// Another process holds a lock; trying again may work.
    Busy,
    /// The caller cancelled the work.
    Cancelled,
    /// The cache cannot be used, though it was rebuilt.
    Cache,
    /// A file in `data/` is damaged, and `Memory::check_data` may repair it.
    Damaged,
    /// The disk is full, or may not be written to.
    Unwritable,
    /// Anything else that the machine or another program is at fault for.
    Failed,
}

/// A failure, worded for the person or model that has to act on it.
#[derive(Debug, Clone, serde::Serialize, schemars::JsonSchema)]
#[non_exhaustive]
pub struct Error {
    pub kind: ErrorKind,
    pub message: String,
    pub hint: Option<String>,
}

impl Error {
    pub fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self { kind, message: message.into(), hint: None }
    }

    pub fn invalid(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Invalid, message)
    }

    pub fn not_found(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::NotFound, message)
    }

    pub fn conflict(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Conflict, message)
    }

    pub fn refused(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Refused, message)
    }

    pub fn failed(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Failed, message)
    }

    pub fn busy(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Busy, message)
    }

    pub(crate) fn damaged(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Damaged, message).hint("`dreamkeep doctor` repairs it, and keeps the damaged file")
    }

    pub(crate) fn unknown_id(id: &str) -> Self {
        Self::not_found(format!("nothing in the memory has the id or path `{}`", super::text::clip(id, 200)))
            .hint("it may have been changed or forgotten; search again for a current id")
    }

    pub(crate) fn bad_cursor(cursor: &str) -> Self {
        Self::invalid(format!("`{cursor}` is not a cursor for this"))
            .hint("pass the cursor exactly as the last result gave it, or leave it out")
    }

    /// Adds the next step.
    #[must_use]
    pub fn hint(mut self, hint: impl Into<String>) -> Self {
        self.hint = Some(hint.into());
        self
    }

    /// Describes a failed `action` ("read", "write") on `path`.
    pub fn io(action: &str, path: &Path, cause: &std::io::Error) -> Self {
        use std::io::ErrorKind as Io;
        let message = format!("cannot {action} {}: {cause}", path.display());
        let hint = match cause.kind() {
            Io::PermissionDenied => "check its permissions, then try again",
            Io::ReadOnlyFilesystem => "make that place writable, then try again",
            Io::StorageFull | Io::QuotaExceeded | Io::FileTooLarge => "free some disk space, then try again",
            _ => return Self::failed(message),
        };
        let is_reading = matches!(action, "read" | "list");
        Self::new(if is_reading { ErrorKind::Failed } else { ErrorKind::Unwritable }, message).hint(hint)
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)?;
        match &self.hint {
            Some(hint) => write!(f, "\nhint: {hint}"),
            None => Ok(()),
        }
    }
}

impl std::error::Error for Error {}

impl From<rusqlite::Error> for Error {
    fn from(cause: rusqlite::Error) -> Self {
        use rusqlite::{Error as Sql, ErrorCode as Code};
        let message = format!("database error: {cause}");
        match cause.sqlite_error_code() {
            Some(Code::DatabaseBusy | Code::DatabaseLocked) => Self::busy(message).hint("try again in a moment"),
            Some(Code::DiskFull) => {
                Self::new(ErrorKind::Unwritable, message).hint("free some disk space, then try again")
            }
            Some(Code::ReadOnly | Code::CannotOpen | Code::SystemIoFailure) => {
                Self::new(ErrorKind::Unwritable, format!("a database cannot be written to ({cause})"))
                    .hint("free some disk space or make dreamkeep's data folder writable, then try again")
            }
            Some(Code::DatabaseCorrupt | Code::NotADatabase) => Self::damaged(cause.to_string()),
            // What we wrote always reads back.
            None if matches!(
                cause,
                Sql::InvalidColumnType(..)
                    | Sql::FromSqlConversionFailure(..)
                    | Sql::IntegralValueOutOfRange(..)
                    | Sql::Utf8Error(..)
            ) =>
            {
                Self::damaged(format!("a row of a database is garbled: {cause}"))
            }
            _ => Self::failed(message),
        }
    }
}

/// Names the file in an I/O error.
pub(crate) trait IoContext<T> {
    fn at(self, action: &str, path: &Path) -> Result<T>;
}

impl<T> IoContext<T> for std::io::Result<T> {
    fn at(self, action: &str, path: &Path) -> Result<T> {
        self.map_err(|cause| Error::io(action, path, &cause))
    }
}
