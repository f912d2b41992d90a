//! Moves a memory to another machine: `export` and `import`.

pub(crate) mod export;
pub(crate) mod merge;
pub(crate) mod receipt;
