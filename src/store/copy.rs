//! Ratings and friendships in the binary format of `COPY`, as the PostgreSQL manual gives it.

use sqlx::PgConnection;

use super::Result;
use crate::estimator::User;
use crate::ingest::Micros;
use crate::live::Rated;

const HEADER: &[u8] = b"PGCOPY\n\xff\r\n\0\0\0\0\0\0\0\0\0";
const TRAILER: &[u8] = &(-1_i16).to_be_bytes();
const NULL: i32 = -1;
/// Postgres counts time from the year 2000.
pub(super) const POSTGRES_EPOCH: Micros = 946_684_800_000_000;

/// A table's row: a count of fields, then each field's length and bytes.
pub(super) trait Record: Copy {
    const TABLE: &str;
    const FIELDS: i16;
    fn write(&self, out: &mut Vec<u8>);
}

impl Record for Rated {
    const TABLE: &str = "ratings";
    const FIELDS: i16 = 4;

    fn write(&self, out: &mut Vec<u8>) {
        put(out, self.user.0.to_be_bytes());
        put(out, self.rating.item().0.to_be_bytes());
        put(out, (self.at - POSTGRES_EPOCH).to_be_bytes());
        match self.rating.opinion().liked() {
            Some(liked) => put(out, [liked.into()]),
            None => out.extend(NULL.to_be_bytes()),
        }
    }
}

impl Record for (User, User) {
    const TABLE: &str = "friendships";
    const FIELDS: i16 = 2;

    fn write(&self, out: &mut Vec<u8>) {
        put(out, self.0.0.to_be_bytes());
        put(out, self.1.0.to_be_bytes());
    }
}

fn put<const N: usize>(out: &mut Vec<u8>, value: [u8; N]) {
    out.extend((N as i32).to_be_bytes());
    out.extend(value);
}

/// Inserts all of `rows`, or none and returns false if one of their keys is taken.
pub(super) async fn insert_unless_present<T: Record>(
    db: &mut PgConnection,
    rows: &[T],
) -> Result<bool> {
    let mut bytes = HEADER.to_vec();
    for row in rows {
        bytes.extend(T::FIELDS.to_be_bytes());
        row.write(&mut bytes);
    }
    bytes.extend(TRAILER);

    sqlx::raw_sql("savepoint copy").execute(&mut *db).await?;
    let mut copy = db.copy_in_raw(&format!("copy {} from stdin binary", T::TABLE)).await?;
    copy.send(bytes).await?;
    let (copied, end) = match copy.finish().await {
        Ok(_) => (true, "release copy"),
        Err(sqlx::Error::Database(cause)) if cause.is_unique_violation() => {
            (false, "rollback to copy; release copy")
        }
        Err(error) => return Err(error.into()),
    };
    sqlx::raw_sql(end).execute(db).await?;
    Ok(copied)
}
