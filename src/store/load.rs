//! Reads all stored data into memory.
//!
//! A message for each row, as `COPY` sends, costs more than the rest of a start together. So
//! Postgres packs the rows of many blocks into one value, on several connections at once.

use std::sync::atomic::{AtomicI64, Ordering};

use futures_util::TryStreamExt;
use futures_util::future::try_join_all;
use parking_lot::Mutex;
use sqlx::postgres::PgRow;
use sqlx::{PgConnection, Row};
use tokio::task::spawn_blocking;

use super::copy::POSTGRES_EPOCH;
use super::log::{LAST_ENTRY, last_entry};
use super::transaction::BEGIN_READ;
use super::{Position, Result, Store, Transaction};
use crate::estimator::{Item, Rating, User};
use crate::live::{Change, Live, Rated};

const MAX_READERS: usize = 4;
/// 8 MB of a table.
const BLOCKS_A_READ: i64 = 1_024;
/// The ratings of this many users are sorted together, within the processor's cache.
const USERS_A_BUCKET: usize = 1_024;

impl Store {
    /// Does much of its work on the calling thread.
    pub async fn load(&self) -> Result<(Position, Live)> {
        let (first, last) = Transaction::begin(self, format!("{BEGIN_READ}; {LAST_ENTRY}")).await?;
        let (position, _) = last_entry(last)?;
        let mut readers = self.share_snapshot(first).await?;

        let buckets = read_ratings(&mut readers).await?;
        let rated = spawn_blocking(|| {
            let mut live = Live::default();
            buckets.into_iter().for_each(|rated| live.apply(Change { rated, ..Change::default() }));
            live.ratings
        });
        let befriended = read_friendships(&mut readers).await?;
        let befriended = spawn_blocking(|| {
            let mut live = Live::default();
            live.apply(Change { befriended, ..Change::default() });
            live.graph
        });
        let named = read_users_and_items(&mut readers[0]).await?;
        try_join_all(readers.into_iter().map(Transaction::commit)).await?;
        Ok((position, Live { ratings: rated.await?, graph: befriended.await?, ..named }))
    }

    /// `first`, and more transactions that see the same rows.
    async fn share_snapshot(&self, mut first: Transaction) -> Result<Vec<Transaction>> {
        let snapshot: String =
            sqlx::query_scalar("select pg_export_snapshot()").fetch_one(&mut *first).await?;
        let begin = || {
            Transaction::begin(self, format!("{BEGIN_READ}; set transaction snapshot '{snapshot}'"))
        };
        let others =
            try_join_all((1..rayon::current_num_threads().min(MAX_READERS)).map(|_| begin()))
                .await?;
        Ok([first].into_iter().chain(others.into_iter().map(|(reader, _)| reader)).collect())
    }
}

async fn read_ratings(readers: &mut [Transaction]) -> Result<Vec<Vec<Rated>>> {
    let columns = "string_agg(int8send((user_id::int8 << 32) | (item_id::int8 << 2) | coalesce(liked::int, 2)), ''), \
                   string_agg(timestamptz_send(at), '')";
    let mut buckets: Vec<Vec<Rated>> = Vec::new();
    scan(readers, "ratings", columns, |row| {
        for (key, at) in numbers(row, 0)?.zip(numbers(row, 1)?) {
            let user = User((key >> 32) as u32);
            let liked = (key & 2 == 0).then_some(key & 1 == 1);
            let rating = Rating::new(Item(key as u32 >> 2), liked.into());
            let bucket = user.index() / USERS_A_BUCKET;
            buckets.resize_with(buckets.len().max(bucket + 1), Vec::new);
            buckets[bucket].push(Rated { user, rating, at: at.saturating_add(POSTGRES_EPOCH) });
        }
        Ok(())
    })
    .await?;
    Ok(buckets)
}

async fn read_friendships(readers: &mut [Transaction]) -> Result<Vec<(User, User)>> {
    let mut friendships = Vec::new();
    scan(
        readers,
        "friendships",
        "string_agg(int8send((user_id::int8 << 32) | friend_id), '')",
        |row| {
            friendships
                .extend(numbers(row, 0)?.map(|key| (User((key >> 32) as u32), User(key as u32))));
            Ok(())
        },
    )
    .await?;
    Ok(friendships)
}

async fn read_users_and_items(db: &mut PgConnection) -> Result<Live> {
    let mut live = Live::default();
    let items = sqlx::query_as("select * from items").fetch_all(&mut *db).await?;
    live.apply(Change { items, ..Change::default() });
    let mut users = sqlx::query("select id, name from users").fetch(db);
    while let Some(user) = users.try_next().await? {
        live.users.insert(user.try_get::<i32, _>(0)? as u32, user.try_get(1)?);
    }
    Ok(live)
}

/// Gives `take` the aggregates `columns` of each range of the table's blocks, in any order.
async fn scan(
    readers: &mut [Transaction],
    table: &'static str,
    columns: &'static str,
    take: impl FnMut(&PgRow) -> Result<()>,
) -> Result<()> {
    let size = "select pg_relation_size($1::regclass) / current_setting('block_size')::int";
    let blocks: i64 = sqlx::query_scalar(size).bind(table).fetch_one(&mut *readers[0]).await?;
    let query = format!("select {columns} from {table} where ctid >= $1::tid and ctid < $2::tid");
    let (query, next, take) = (query.as_str(), &AtomicI64::new(0), &Mutex::new(take));
    try_join_all(readers.iter_mut().map(|reader| async move {
        loop {
            let first = next.fetch_add(BLOCKS_A_READ, Ordering::Relaxed);
            if first >= blocks {
                return Ok::<_, super::Error>(());
            }
            let [from, to] = [first, first + BLOCKS_A_READ].map(|block| format!("({block},0)"));
            let row = sqlx::query(sqlx::AssertSqlSafe(query))
                .bind(from)
                .bind(to)
                .fetch_one(&mut **reader)
                .await?;
            take.lock()(&row)?;
        }
    }))
    .await?;
    Ok(())
}

/// A column of packed 8-byte numbers, which is null for a range without rows.
fn numbers(row: &PgRow, column: usize) -> Result<impl Iterator<Item = i64>> {
    let bytes = row.try_get::<Option<&[u8]>, _>(column)?.unwrap_or_default();
    Ok(bytes.as_chunks().0.iter().map(|&number| i64::from_be_bytes(number)))
}
