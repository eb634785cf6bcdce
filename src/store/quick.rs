//! The commonest write in one round trip: ratings by known users of known items.
//!
//! Memory says what their effects will be. The statement checks that memory is at the head of the
//! log, and so is right, or else does nothing.

use std::sync::LazyLock;

use chrono::Utc;

use super::links::{bind_ratings, latest};
use super::names::Numbered;
use super::write::LOCK_PATIENCE;
use super::{Error, Lock, Position, Result, Store, Write};
use crate::ingest::Rows;
use crate::live::{Change, Live, Rated};

/// It also leaves to a full transaction a server with unsafe defaults, or with another time.
static STATEMENT: LazyLock<String> = LazyLock::new(|| {
    format!(
        "with logged as ( \
             insert into changes select seq + 1, $3, '{{}}', $4 from changes \
             where seq = $1 and at = $2 \
                 and abs($3 - extract(epoch from clock_timestamp()) * 1e6) < 1e6 \
                 and current_setting('synchronous_commit') <> 'off' \
                 and current_setting('transaction_isolation') = 'read committed' \
                 and set_config('lock_timeout', '{LOCK_PATIENCE}', true) is not null \
                 and pg_try_advisory_xact_lock({}) \
             on conflict do nothing returning seq), \
         added as ( \
             insert into ratings select unnest($5), unnest($6), unnest($7), unnest($8) from logged), \
         replaced as ( \
             insert into ratings select unnest($9), unnest($10), unnest($11), unnest($12) from logged \
             on conflict (user_id, item_id) do update set at = excluded.at, liked = excluded.liked) \
         select from logged",
        Lock::Log
    )
});

pub struct QuickWrite {
    after: Position,
    position: Position,
    added: Vec<Rated>,
    replaced: Vec<Rated>,
}

impl QuickWrite {
    /// `None` unless `writes` are of this kind, and change `live`, which is as of `after`.
    pub fn plan(writes: &[&Write], live: &Live, after: Position) -> Option<Self> {
        let batches = writes.iter().map(|write| {
            Numbered::known(
                write.batch().filter(|batch| matches!(batch.rows, Rows::Ratings(_)))?,
                live,
            )
        });
        let position = after.next(Utc::now().timestamp_micros());
        let (mut added, mut replaced) = (Vec::new(), Vec::new());
        for row in latest(&batches.collect::<Option<Vec<_>>>()?, position.at) {
            match live.ratings.time(row.user, row.rating.item()) {
                None => added.push(row),
                Some(stored) if row.at > stored => replaced.push(row),
                // Which of the two stays is for the full transaction to say.
                Some(_) => return None,
            }
        }
        (added.len() + replaced.len() > 0).then_some(Self { after, position, added, replaced })
    }
}

impl Store {
    /// `None` if nothing was written, and a full transaction is needed.
    pub async fn write_quickly(&self, write: QuickWrite) -> Result<Option<(Position, Change)>> {
        let change =
            Change { rated: [&write.added[..], &write.replaced].concat(), ..Change::default() };
        let query = sqlx::query(STATEMENT.as_str())
            .bind(write.after.seq)
            .bind(write.after.at)
            .bind(write.position.at)
            .bind(postcard::to_stdvec(&change)?);
        let query = bind_ratings(bind_ratings(query, &write.added), &write.replaced);
        // `fetch_all`, as the row is sent before the commit.
        match query.fetch_all(&self.pool).await.map_err(Error::from) {
            Ok(logged) => Ok((!logged.is_empty()).then_some((write.position, change))),
            Err(Error::Internal(_)) => Ok(None),
            Err(error) => Err(error),
        }
    }
}
