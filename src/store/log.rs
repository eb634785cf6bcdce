//! The log of changes, by which every replica's memory follows the tables.

use futures_util::{Stream, StreamExt};
use sqlx::Row;
use sqlx::postgres::PgRow;

use super::{Error, Result, Store};
use crate::estimator::User;
use crate::ingest::Micros;
use crate::live::Change;

/// Gives the newest entry's [`Position`], and the time.
pub(super) const LAST_ENTRY: &str = "select seq, at, \
    (extract(epoch from clock_timestamp()) * 1e6)::int8 from changes order by seq desc limit 1";

/// Reads the answer to [`LAST_ENTRY`].
pub(super) fn last_entry(row: Option<PgRow>) -> Result<(Position, Micros)> {
    let row = row.ok_or_else(|| Error::Internal("the table of changes is empty".into()))?;
    Ok((Position::from_row(&row)?, row.try_get(2)?))
}

/// A place in the log.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Position {
    pub seq: i64,
    pub(super) at: Micros,
}

impl Position {
    /// Times in the log always rise, whatever the clocks do.
    pub(super) fn next(self, now: Micros) -> Self {
        Self { seq: self.seq + 1, at: now.max(self.at + 1) }
    }

    pub(super) fn from_row(row: &PgRow) -> Result<Self> {
        Ok(Self { seq: row.try_get(0)?, at: row.try_get(1)? })
    }
}

impl Store {
    /// False when the log has been pruned past `position`, or has another history.
    pub async fn log_holds(&self, position: Position) -> Result<bool> {
        let query = "select exists (select from changes \
                     where seq = $1 and at = $2)";
        Ok(sqlx::query_scalar(query)
            .bind(position.seq)
            .bind(position.at)
            .fetch_one(&self.pool)
            .await?)
    }

    pub fn changes_after(
        &self,
        position: Position,
    ) -> impl Stream<Item = Result<(Position, Change)>> + Unpin {
        let query = "select seq, at, packed, named.ids, named.names \
                     from changes, lateral ( \
                         select array_agg(id) as ids, array_agg(name) as names \
                         from users where id = any(new_users)) as named \
                     where seq > $1 order by seq";
        sqlx::query(query).bind(position.seq).fetch(&self.pool).map(|row| {
            let row = row?;
            let mut change: Change = postcard::from_bytes(row.try_get(2)?)?;
            let ids = row.try_get::<Option<Vec<i32>>, _>(3)?.unwrap_or_default();
            let names = row.try_get::<Option<Vec<String>>, _>(4)?.unwrap_or_default();
            change.new_users = ids.into_iter().map(|id| User(id as u32)).zip(names).collect();
            Ok((Position::from_row(&row)?, change))
        })
    }

    /// A replica that is further behind than this reloads the tables.
    pub async fn prune_log(&self) -> Result<()> {
        let query = "delete from changes where seq < coalesce( \
                         (select min(seq) - 1 from changes where at > extract(epoch from now() - interval '10 minutes') * 1e6), \
                         (select max(seq) from changes))";
        sqlx::query(query).execute(&self.pool).await?;
        Ok(())
    }
}
