//! The log of changes, by which every replica's memory follows the tables.

use futures_util::{Stream, StreamExt};
use sqlx::postgres::PgRow;
use sqlx::{Connection, PgConnection, Row};
use tokio::time::timeout;

use super::{CONNECT_TIMEOUT, ModelId, Result, Store};
use crate::estimator::User;
use crate::ingest::Micros;
use crate::live::Change;

/// Gives the newest entry's [`Position`], and the time.
pub(super) const LAST_ENTRY: &str = "select seq, at, \
    (extract(epoch from clock_timestamp()) * 1e6)::int8 from changes order by seq desc limit 1";

/// A place in the log.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Position {
    pub seq: i64,
    pub(super) at: Micros,
}

impl Position {
    pub(super) fn from_row(row: &PgRow) -> Result<Self> {
        Ok(Self { seq: row.try_get(0)?, at: row.try_get(1)? })
    }
}

/// All that a replica polls for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Head {
    pub position: Position,
    pub model: Option<ModelId>,
}

impl Store {
    pub async fn head(&self) -> Result<Head> {
        head(&mut *self.pool.acquire().await?).await
    }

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

    pub fn watcher(&self) -> Watcher {
        Watcher { store: self.clone(), connection: None }
    }
}

/// Polls on a connection of its own, so that a busy pool does not look like an outage.
pub struct Watcher {
    store: Store,
    connection: Option<PgConnection>,
}

impl Watcher {
    pub async fn poll(&mut self) -> Result<Head> {
        if let Some(connection) = &mut self.connection {
            match timeout(CONNECT_TIMEOUT, head(connection)).await {
                Ok(Ok(head)) => return Ok(head),
                // One closed connection is no outage, so try a new one.
                Ok(Err(_)) => self.connection = None,
                Err(elapsed) => {
                    self.connection = None;
                    return Err(elapsed.into());
                }
            }
        }
        let reconnect = async {
            let connection = PgConnection::connect_with(&self.store.pool.connect_options()).await?;
            head(self.connection.insert(connection)).await
        };
        timeout(CONNECT_TIMEOUT, reconnect).await?
    }
}

async fn head(connection: &mut PgConnection) -> Result<Head> {
    let query = "select seq, at, (select model from serving) \
                 from changes order by seq desc limit 1";
    let row = sqlx::query(query).fetch_one(connection).await?;
    Ok(Head { position: Position::from_row(&row)?, model: row.try_get(2)? })
}
