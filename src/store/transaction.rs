//! Transactions, and the advisory locks by which replicas take turns.

use std::fmt::Display;
use std::ops::{Deref, DerefMut};

use sqlx::pool::PoolConnection;
use sqlx::postgres::PgRow;
use sqlx::{AssertSqlSafe, PgConnection, Postgres};

use super::{Result, Store};

/// All are held until the end of a transaction, so they work through a connection pooler.
#[derive(Clone, Copy)]
pub(super) enum Lock {
    Migrations,
    /// Held from numbering a change until its commit, which puts the log in commit order.
    Log,
    /// Held by a bulk write or an erasure, before `Log`.
    Bulk,
    /// Held by the replica that is fitting.
    Fit,
}

/// As the arguments of Postgres's advisory lock functions.
impl Display for Lock {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(out, "{}, {}", i32::from_be_bytes(*b"kith"), *self as i32)
    }
}

/// Whatever the server's defaults: each statement sees the latest commits, a commit is on disk
/// when it is answered, and a frozen replica gives up its locks.
pub(super) const BEGIN_WRITE: &str = "begin isolation level read committed; \
    set local idle_in_transaction_session_timeout = '20s'; \
    select set_config('synchronous_commit', 'on', true) \
    where current_setting('synchronous_commit') = 'off'";

/// One view of all tables, for as long as reading them takes.
pub(super) const BEGIN_READ: &str = "begin isolation level repeatable read read only; \
    set local statement_timeout = 0; set local idle_in_transaction_session_timeout = 0";

/// Unlike sqlx's, it can open with several statements in one round trip, and dropping it closes
/// the connection: that rolls back at once, even in the middle of a `COPY`.
pub(super) struct Transaction(Option<PoolConnection<Postgres>>);

impl Transaction {
    /// Runs `statements`, which open the transaction, and returns the last row that they gave.
    pub async fn begin(store: &Store, statements: String) -> Result<(Self, Option<PgRow>)> {
        let mut transaction = Self(Some(store.pool.acquire().await?));
        let row = transaction.run(statements).await?;
        Ok((transaction, row))
    }

    /// `statements` must hold no text from outside Kith.
    pub async fn run(&mut self, statements: impl Into<String>) -> Result<Option<PgRow>> {
        let statements = sqlx::raw_sql(AssertSqlSafe(statements.into()));
        Ok(statements.fetch_all(&mut **self).await?.pop())
    }

    pub async fn commit(self) -> Result<()> {
        self.end("commit").await
    }

    /// Unlike dropping it, this keeps the connection.
    pub async fn roll_back(self) -> Result<()> {
        self.end("rollback").await
    }

    async fn end(mut self, statement: &str) -> Result<()> {
        self.run(statement).await?;
        self.0.take();
        Ok(())
    }
}

impl Drop for Transaction {
    fn drop(&mut self) {
        self.0.take().map(PoolConnection::detach);
    }
}

impl Deref for Transaction {
    type Target = PgConnection;

    fn deref(&self) -> &PgConnection {
        self.0.as_ref().expect("held until the commit")
    }
}

impl DerefMut for Transaction {
    fn deref_mut(&mut self) -> &mut PgConnection {
        self.0.as_mut().expect("held until the commit")
    }
}
