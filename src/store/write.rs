//! One transaction that carries out some writes and logs their effects.

use std::sync::Arc;

use super::log::{LAST_ENTRY, last_entry};
use super::transaction::BEGIN_WRITE;
use super::{Error, Lock, Position, Result, Store, Transaction, erase, items, links, names};
use crate::ingest::{Batch, Micros};
use crate::live::{Change, Live};

/// How long a small write waits for a lock, which holds up all the others. Being far below
/// Postgres's `deadlock_timeout`, it also makes a small write always give way to a bulk one.
pub(super) const LOCK_PATIENCE: &str = "5ms";

pub enum Write {
    Rows(Batch),
    Unrate { user: String, item: String },
    Unfriend { user: String, friend: String },
    EraseUser(String),
    EraseItem(String),
}

impl Write {
    pub fn batch(&self) -> Option<&Batch> {
        if let Self::Rows(batch) = self { Some(batch) } else { None }
    }
}

/// How a transaction keeps out of the others' way.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Lane {
    /// Holds the log throughout, and fails as contended if a bulk write has its rows.
    Small,
    /// Runs beside small writes, and takes the log only to commit.
    Bulk,
    /// Runs alone, as an erasure must.
    Exclusive,
}

pub struct Writing {
    transaction: Transaction,
    lane: Lane,
    /// Memory must have reached this before [`Writing::carry_out`].
    pub position: Position,
    /// Postgres's clock, which all replicas share.
    now: Micros,
}

/// Writes that lack only their commit. If they changed anything, they hold the log.
pub struct Prepared {
    transaction: Transaction,
    /// The entry of the log that precedes theirs.
    pub after: Position,
    entry: Option<(Position, Change)>,
}

impl Prepared {
    /// Returns the logged change, unless nothing changed.
    pub async fn commit(self) -> Result<Option<(Position, Change)>> {
        self.transaction.commit().await?;
        Ok(self.entry)
    }
}

impl Store {
    pub async fn begin_writing(&self, lane: Lane) -> Result<Writing> {
        let [log, bulk] =
            [Lock::Log, Lock::Bulk].map(|lock| format!("select pg_advisory_xact_lock({lock})"));
        let locks = match lane {
            Lane::Small => format!("{log}; set local lock_timeout = '{LOCK_PATIENCE}'"),
            Lane::Bulk => bulk,
            Lane::Exclusive => format!("{bulk}; {log}"),
        };
        // A plan that was made while a table was small must not scan it once it is large.
        let begin = format!("{BEGIN_WRITE}; set local enable_seqscan = off; {locks}; {LAST_ENTRY}");
        let (transaction, last) = Transaction::begin(self, begin).await?;
        let (position, now) = last_entry(last)?;
        Ok(Writing { transaction, lane, position, now })
    }
}

impl Writing {
    /// Carries out `writes` as if in the order given, removals first. `live` stands in for look-ups
    /// in the tables: nothing can have been erased since `self.position`, given the locks.
    pub async fn carry_out(mut self, writes: &[&Write], live: Arc<Live>) -> Result<Prepared> {
        let change = match self.edit_tables(writes, live).await {
            Err(Error::Contended) => {
                self.transaction.roll_back().await?;
                return Err(Error::Contended);
            }
            change => change?,
        };
        let entry = if change.rows() > 0 { Some((self.log(&change).await?, change)) } else { None };
        Ok(Prepared { transaction: self.transaction, after: self.position, entry })
    }

    async fn edit_tables(&mut self, writes: &[&Write], live: Arc<Live>) -> Result<Change> {
        let transaction = &mut self.transaction;
        let mut change = Change::default();
        erase::remove(transaction, writes, &live, &mut change).await?;

        let batches: Vec<_> = writes.iter().filter_map(|write| write.batch()).collect();
        let batches = names::number(transaction, &batches, &live, &mut change).await?;
        items::edit(transaction, &batches, &mut change).await?;
        let now = self.position.next(self.now).at;
        change.rated = links::rate(transaction, &batches, now, &live).await?;
        change.befriended = links::befriend(transaction, &batches, &live).await?;
        Ok(change)
    }

    /// A bulk write's entry is large, so it is stored before the log is taken, and numbered after.
    async fn log(&mut self, change: &Change) -> Result<Position> {
        const UNNUMBERED: i64 = -1;
        let (position, is_bulk) = (self.position.next(self.now), self.lane == Lane::Bulk);
        let new_users: Vec<i32> = change.new_users.iter().map(|(user, _)| user.0 as i32).collect();
        sqlx::query("insert into changes values ($1, $2, $3, $4)")
            .bind(if is_bulk { UNNUMBERED } else { position.seq })
            .bind(position.at)
            .bind(new_users)
            .bind(postcard::to_stdvec(change)?)
            .execute(&mut *self.transaction)
            .await?;
        if !is_bulk {
            return Ok(position);
        }
        let lock = format!("select pg_advisory_xact_lock({}); {LAST_ENTRY}", Lock::Log);
        (self.position, self.now) = last_entry(self.transaction.run(lock).await?)?;
        let position @ Position { seq, at } = self.position.next(self.now);
        let number = format!("update changes set seq = {seq}, at = {at} where seq = {UNNUMBERED}");
        self.transaction.run(number).await?;
        Ok(position)
    }
}
