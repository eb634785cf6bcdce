//! Extractors whose refusals are problems, and the checks that several routes share.

use std::io::Read;

use axum::extract::{FromRequest, FromRequestParts, Request};
use axum::http::request::Parts;
use axum::response::{IntoResponse, Response};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer, Serialize};
use serde_path_to_error::Segment;

use super::{App, Code, Problem, Service, body};
use crate::ingest::{Id, check_id};

/// Enough for 10,000 pairs of the longest ids.
const MAX_JSON_BYTES: usize = 16 << 20;
const MAX_LIMIT: usize = 1_000;

pub type Answer<T = Response> = Result<T, Problem>;

/// Serialises at once, so that `value` may borrow from a view.
pub fn json(value: impl Serialize) -> Response {
    axum::Json(value).into_response()
}

pub fn limit(given: Option<usize>, default: usize) -> Answer<usize> {
    match given.unwrap_or(default) {
        limit @ 1..=MAX_LIMIT => Ok(limit),
        _ => Err(Problem::new(Code::InvalidParameter, format!("`limit` is from 1 to {MAX_LIMIT}"))),
    }
}

/// The service, once it has loaded what is stored.
pub struct Ready(pub &'static Service);

impl FromRequestParts<&'static App> for Ready {
    type Rejection = Problem;

    async fn from_request_parts(_: &mut Parts, app: &&'static App) -> Answer<Self> {
        let starting = || Problem::new(Code::NotReady, "the service is loading its data");
        app.service.get().map(Self).ok_or_else(starting)
    }
}

/// A checked id from a path or a query string.
#[derive(Clone)]
pub struct UrlId(pub String);

impl<'de> Deserialize<'de> for UrlId {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let id = String::deserialize(deserializer)?;
        check_id(&id).map(|()| Self(id)).map_err(serde::de::Error::custom)
    }
}

impl From<UrlId> for Id {
    fn from(id: UrlId) -> Self {
        Self(id.0)
    }
}

pub struct Path<T>(pub T);

pub type TwoIds = Path<(UrlId, UrlId)>;

impl<T: DeserializeOwned + Send, S: Sync + Send> FromRequestParts<S> for Path<T> {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, state: &S) -> Answer<Self> {
        match axum::extract::Path::from_request_parts(parts, state).await {
            Ok(path) => Ok(Self(path.0)),
            Err(refusal) => Err(Problem::new(Code::InvalidParameter, refusal.body_text())),
        }
    }
}

pub struct Query<T>(pub T);

impl<T: DeserializeOwned, S: Sync> FromRequestParts<S> for Query<T> {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Answer<Self> {
        let query = parts.uri.query().unwrap_or_default();
        // The parser would take it as left out, which hides a client's unset variable.
        let is_blank = |pair: &&str| {
            pair.split_once('=').is_some_and(|pair| pair.1.is_empty() && pair.0 != "cursor")
        };
        if let Some(blank) = query.split('&').find(is_blank) {
            return Err(Problem::new(Code::InvalidParameter, format!("`{blank}` has no value")));
        }
        serde_path_to_error::deserialize(serde_html_form::Deserializer::from_bytes(
            query.as_bytes(),
        ))
        .map(Self)
        .map_err(|error| Problem::new(Code::InvalidParameter, error.to_string()))
    }
}

/// A JSON body. An empty one counts as `{}`.
pub struct JsonBody<T>(pub T);

impl<T: DeserializeOwned + Send + 'static> FromRequest<&'static App> for JsonBody<T> {
    type Rejection = Problem;

    async fn from_request(request: Request, app: &&'static App) -> Answer<Self> {
        let (parts, body) = request.into_parts();
        let mut upload = app.uploads.receive(body, MAX_JSON_BYTES).await?;
        if upload.start().is_empty() {
            return parse(b"{}").map(Self);
        }
        if body::media_type(&parts.headers).as_deref() != Some("application/json") {
            let detail = "send the header `Content-Type: application/json`";
            return Err(Problem::new(Code::UnsupportedMediaType, detail));
        }
        if upload.is_small() {
            return parse(upload.start()).map(Self);
        }
        let turn = app.uploads.unpacked.acquire().await;
        let parsed = tokio::task::spawn_blocking(move || {
            let (mut bytes, _turn) = (Vec::new(), turn);
            upload.read_to_end(&mut bytes).map_err(Problem::internal)?;
            parse(&bytes).map(Self)
        });
        parsed.await?
    }
}

fn parse<T: DeserializeOwned>(bytes: &[u8]) -> Answer<T> {
    serde_json::from_slice(bytes).map_err(|untraced| {
        // Only a refusal pays for finding the place.
        let mut json = serde_json::Deserializer::from_slice(bytes);
        let Err(error) = serde_path_to_error::deserialize::<_, T>(&mut json) else {
            return Problem::new(Code::InvalidBody, untraced.to_string());
        };
        let row = match error.path().iter().next() {
            Some(Segment::Seq { index }) => Some(*index as u64 + 1),
            _ => None,
        };
        Problem::new(Code::InvalidBody, error.to_string()).at_row(row)
    })
}
