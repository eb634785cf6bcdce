//! Postgres, the only truth: all SQL, the migrations and the embedded server.

mod copy;
pub mod embedded;
mod erase;
mod error;
mod export;
mod items;
mod links;
mod load;
mod log;
mod models;
mod names;
mod refits;
mod transaction;
mod write;

use std::time::Duration;

use sqlx::migrate::MigrateError;
use sqlx::postgres::{PgConnectOptions, PgPoolOptions};
use sqlx::{ConnectOptions, Connection, PgConnection, PgPool};
use tokio::time::{Instant, sleep, timeout};

pub use self::error::{Error, Result};
pub use self::export::Export;
pub use self::log::{Head, Position, Watcher};
pub use self::models::{ModelId, StoredModel};
pub use self::refits::{
    Job, MAX_QUEUED_REFITS, Refit, RefitId, RefitRequest, RefitStatus, Schedule, Turn,
};
use self::transaction::{Lock, Transaction};
pub use self::write::{Lane, Write, Writing};

/// Enough for both lanes of writes, the follower, a fit, two exports and a few operators.
const CONNECTIONS: u32 = 10;
const CONNECT_TIMEOUT: Duration = Duration::from_secs(3);
/// How long a start waits for a server that may be starting beside it.
const START_PATIENCE: Duration = Duration::from_secs(10);
/// A connection that has rested longer is checked before use, as Postgres may have restarted.
const TRUSTED_IDLE: Duration = Duration::from_millis(100);

#[derive(Clone)]
pub struct Store {
    pool: PgPool,
}

impl Store {
    /// Connects, and brings the tables up to date.
    pub async fn open(options: PgConnectOptions) -> anyhow::Result<Self> {
        let options = options.application_name("kith").disable_statement_logging();
        wait_for_server(&options).await?;
        let pool = PgPoolOptions::new()
            .max_connections(CONNECTIONS)
            .acquire_timeout(CONNECT_TIMEOUT)
            .test_before_acquire(false)
            .before_acquire(|connection, about| {
                Box::pin(async move {
                    Ok(about.idle_for < TRUSTED_IDLE || connection.ping().await.is_ok())
                })
            })
            .connect_lazy_with(options);
        let store = Self { pool };
        store.migrate().await?;
        Ok(store)
    }

    /// In one transaction, so that a refusal leaves the database as it was.
    async fn migrate(&self) -> anyhow::Result<()> {
        let mut transaction = self.pool.begin().await?;
        let lock = format!(
            "set transaction isolation level read committed; set local client_min_messages = warning; \
             select pg_advisory_xact_lock({})",
            Lock::Migrations
        );
        sqlx::raw_sql(sqlx::AssertSqlSafe(lock)).execute(&mut *transaction).await?;
        let encoding: String =
            sqlx::query_scalar("show server_encoding").fetch_one(&mut *transaction).await?;
        anyhow::ensure!(
            matches!(encoding.as_str(), "UTF8" | "SQL_ASCII"),
            "the database's encoding is {encoding}, which cannot hold every id; create it as UTF8"
        );
        let mut migrator = sqlx::migrate!();
        match migrator.set_locking(false).run_direct(None, &mut *transaction, false).await {
            Ok(()) => Ok(transaction.commit().await?),
            Err(MigrateError::VersionMissing(version) | MigrateError::VersionMismatch(version)) => {
                anyhow::bail!(
                    "the database has migration {version}, from a newer Kith or another program, \
                     and was left untouched; upgrade Kith, or give it a database of its own"
                )
            }
            Err(error) => anyhow::bail!(
                "cannot create Kith's tables, which need a database of their own: {error}"
            ),
        }
    }
}

async fn wait_for_server(options: &PgConnectOptions) -> anyhow::Result<()> {
    const STARTING_UP: &str = "57P03";
    let deadline = Instant::now() + START_PATIENCE;
    loop {
        let attempt = timeout(CONNECT_TIMEOUT, PgConnection::connect_with(options)).await;
        match attempt.unwrap_or_else(|elapsed| Err(sqlx::Error::Io(elapsed.into()))) {
            Ok(connection) => return Ok(connection.close().await?),
            // Recovery after a crash takes as long as it takes.
            Err(sqlx::Error::Database(cause)) if cause.code().as_deref() == Some(STARTING_UP) => {}
            Err(sqlx::Error::Io(_)) if Instant::now() < deadline => {}
            Err(error) => anyhow::bail!(
                "cannot connect to Postgres at {}:{}: {error}",
                options.get_host(),
                options.get_port()
            ),
        }
        sleep(Duration::from_millis(100)).await;
    }
}
