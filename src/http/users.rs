//! A user, their ratings and their friends.

use axum::http::StatusCode;
use serde::Deserialize;
use utoipa::IntoParams;

use super::extract::{Answer, Path, Query, Ready, TwoIds, UrlId, json, limit};
use super::spec::{FriendInPath, ItemInPath, UserInPath};
use super::{Code, Problem};
use crate::serving::{Cursor, Friends, Profile, StoredRatings};
use crate::store::Write;

const DEFAULT_LIMIT: usize = 100;

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
#[serde(deny_unknown_fields)]
pub struct Page {
    /// 100 by default.
    #[param(minimum = 1, maximum = 1000)]
    limit: Option<usize>,
    /// The `next` of the page before.
    #[serde(default)]
    #[param(value_type = Option<String>)]
    cursor: Cursor,
}

/// A user's cluster and counts
#[utoipa::path(
    get, path = "/v1/users/{user}", tag = "reads", params(UserInPath),
    responses((status = OK, description = "The user", body = Profile)),
)]
pub async fn get_user(Ready(service): Ready, Path(user): Path<UrlId>) -> Answer {
    let profile = service.replica.view().profile(&user.0).map(json);
    profile.ok_or_else(|| Problem::new(Code::NotFound, "no such user"))
}

/// A user's stored ratings
#[utoipa::path(
    get, path = "/v1/users/{user}/ratings", tag = "reads", params(UserInPath, Page),
    responses((status = OK, description = "One page", body = StoredRatings)),
)]
pub async fn get_ratings(
    Ready(service): Ready,
    Path(user): Path<UrlId>,
    Query(page): Query<Page>,
) -> Answer {
    let limit = limit(page.limit, DEFAULT_LIMIT)?;
    Ok(json(service.replica.view().stored_ratings(&user.0, &page.cursor, limit)))
}

/// A user's friends
#[utoipa::path(
    get, path = "/v1/users/{user}/friends", tag = "reads", params(UserInPath, Page),
    responses((status = OK, description = "One page", body = Friends)),
)]
pub async fn get_friends(
    Ready(service): Ready,
    Path(user): Path<UrlId>,
    Query(page): Query<Page>,
) -> Answer {
    let limit = limit(page.limit, DEFAULT_LIMIT)?;
    Ok(json(service.replica.view().friends(&user.0, &page.cursor, limit)))
}

/// Erase a user
///
/// Their ratings and friendships go too, and their items lose their author.
#[utoipa::path(
    delete, path = "/v1/users/{user}", tag = "writes", params(UserInPath),
    responses((status = NO_CONTENT, description = "Gone, or was not there")),
)]
pub async fn delete_user(Ready(service): Ready, Path(user): Path<UrlId>) -> Answer<StatusCode> {
    service.delete(Write::EraseUser(user.0)).await
}

/// Delete a rating
#[utoipa::path(
    delete, path = "/v1/users/{user}/ratings/{item}", tag = "writes", params(UserInPath, ItemInPath),
    responses((status = NO_CONTENT, description = "Gone, or was not there")),
)]
pub async fn delete_rating(
    Ready(service): Ready,
    Path((user, item)): TwoIds,
) -> Answer<StatusCode> {
    service.delete(Write::Unrate { user: user.0, item: item.0 }).await
}

/// End a friendship
#[utoipa::path(
    delete, path = "/v1/users/{user}/friends/{friend}", tag = "writes", params(UserInPath, FriendInPath),
    responses((status = NO_CONTENT, description = "Gone, or was not there")),
)]
pub async fn delete_friendship(
    Ready(service): Ready,
    Path((user, friend)): TwoIds,
) -> Answer<StatusCode> {
    service.delete(Write::Unfriend { user: user.0, friend: friend.0 }).await
}
