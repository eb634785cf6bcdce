//! Deletions.

use sqlx::PgConnection;

use super::links::{ordered, pairs};
use super::{Result, Write};
use crate::estimator::{Data, User};
use crate::live::{Change, Live};

/// Carries out the deletions among `writes`, and adds their effects to `change`.
pub(super) async fn remove(
    db: &mut PgConnection,
    writes: &[&Write],
    live: &Live,
    change: &mut Change,
) -> Result<()> {
    let (mut ratings, mut friendships) = (Vec::new(), Vec::new());
    for write in writes {
        match write {
            Write::Rows(_) => {}
            Write::Unrate { user, item } => ratings.extend(live.user(user).zip(live.item(item))),
            Write::Unfriend { user, friend } => {
                let pair = live.user(user).zip(live.user(friend));
                friendships.extend(pair.map(|(user, friend)| ordered(user, friend)));
            }
            Write::EraseUser(name) => {
                let Some(user) = live.user(name) else { continue };
                ratings.extend(live.ratings(user).iter().map(|rating| (user, rating.item())));
                friendships.extend(live.friends(user).iter().map(|&friend| ordered(user, friend)));
                let query = "with erased as (delete from users where id = $1) \
                             update items set author = null where author = $1 returning *";
                change
                    .items
                    .extend(sqlx::query_as(query).bind(user.0 as i32).fetch_all(&mut *db).await?);
                change.erased_users.push(user);
            }
            Write::EraseItem(name) => {
                let Some(item) = live.item(name) else { continue };
                let raters =
                    (0..live.users() as u32).map(User).filter(|&user| live.ratings.has(user, item));
                ratings.extend(raters.map(|user| (user, item)));
                sqlx::query("delete from items where id = $1")
                    .bind(item.0 as i32)
                    .execute(&mut *db)
                    .await?;
                change.erased_items.push(item);
            }
        }
    }
    let query = "delete from ratings where (user_id, item_id) in (select * from unnest($1, $2)) \
                 returning user_id, item_id";
    change.unrated = pairs(db, query, &ratings).await?;
    let query = "delete from friendships where (user_id, friend_id) in (select * from unnest($1, $2)) \
                 returning user_id, friend_id";
    change.unfriended = pairs(db, query, &friendships).await?;
    Ok(())
}
