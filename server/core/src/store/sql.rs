//! Runs a statement and reads its rows in one call. Every statement is prepared once for each connection.

use rusqlite::types::FromSql;
use rusqlite::{Connection, OptionalExtension, Params, Row};

use crate::base::error::Result;

/// A row is read as its one value, or as a tuple of its values.
pub(crate) trait Sql {
    fn all<T: FromRow<Shape>, Shape>(&self, sql: &str, keys: impl Params) -> Result<Vec<T>>;
    /// The first row, which must exist.
    fn one<T: FromRow<Shape>, Shape>(&self, sql: &str, keys: impl Params) -> Result<T>;
    /// The first row, if there is any.
    fn first<T: FromRow<Shape>, Shape>(&self, sql: &str, keys: impl Params) -> Result<Option<T>>;
    fn has_row(&self, sql: &str, keys: impl Params) -> Result<bool>;
    /// Gives the number of rows that were changed.
    fn run(&self, sql: &str, keys: impl Params) -> Result<usize>;
}

impl Sql for Connection {
    fn all<T: FromRow<Shape>, Shape>(&self, sql: &str, keys: impl Params) -> Result<Vec<T>> {
        super::rows(self, sql, keys, T::from_row)
    }

    fn one<T: FromRow<Shape>, Shape>(&self, sql: &str, keys: impl Params) -> Result<T> {
        Ok(self.prepare_cached(sql)?.query_row(keys, T::from_row)?)
    }

    fn first<T: FromRow<Shape>, Shape>(&self, sql: &str, keys: impl Params) -> Result<Option<T>> {
        Ok(self.prepare_cached(sql)?.query_row(keys, T::from_row).optional()?)
    }

    fn has_row(&self, sql: &str, keys: impl Params) -> Result<bool> {
        Ok(self.prepare_cached(sql)?.exists(keys)?)
    }

    fn run(&self, sql: &str, keys: impl Params) -> Result<usize> {
        Ok(self.prepare_cached(sql)?.execute(keys)?)
    }
}

/// `Shape` only keeps the two implementations apart, and is always inferred.
pub(crate) trait FromRow<Shape>: Sized {
    fn from_row(row: &Row) -> rusqlite::Result<Self>;
}

pub(crate) struct Single;
pub(crate) struct Tuple;

impl<T: FromSql> FromRow<Single> for T {
    fn from_row(row: &Row) -> rusqlite::Result<Self> {
        row.get(0)
    }
}

impl<T: for<'a> TryFrom<&'a Row<'a>, Error = rusqlite::Error>> FromRow<Tuple> for T {
    fn from_row(row: &Row) -> rusqlite::Result<Self> {
        row.try_into()
    }
}
