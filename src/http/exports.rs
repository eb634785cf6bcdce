//! Streaming out what is stored.

use axum::body::Body;
use axum::extract::State;
use axum::http::header::CONTENT_TYPE;
use axum::response::IntoResponse;
use futures_util::{StreamExt, stream};
use tokio::sync::mpsc;

use super::extract::{Answer, Path, Ready};
use super::{App, Code, Problem};
use crate::ingest::Kind;
use crate::replica::on_own_thread;
use crate::store::Error;

pub const MAX_EXPORTS: usize = 3;

/// Export ratings, friendships or items
///
/// One consistent snapshot from Postgres, in the rows that the writes take. An export that fails
/// part-way breaks off without its last chunk, so a client cannot take it for whole.
#[utoipa::path(
    get, path = "/v1/admin/export/{kind}", tag = "admin", params(("kind" = inline(Kind), Path)),
    responses((
        status = OK, description = "A JSON object on each line", body = String,
        content_type = "application/x-ndjson",
        example = "{\"user\":\"u1\",\"item\":\"i7\",\"liked\":true,\"at\":\"2026-05-01T12:00:00Z\"}\n",
    )),
)]
pub async fn get_export(
    State(app): State<&'static App>,
    Ready(service): Ready,
    Path(kind): Path<Kind>,
) -> Answer {
    let busy = |_| Problem::new(Code::Busy, format!("{MAX_EXPORTS} exports are under way already"));
    let turn = app.exports.try_acquire().map_err(busy)?;
    let replica = &service.replica;
    let export = replica.unless_down(replica.store.export(kind)).await?;
    let (sender, mut chunks) = mpsc::channel(4);
    let exported = on_own_thread(async move {
        let _turn = turn;
        replica.unless_down(export.run(sender)).await
    });
    let exported = tokio::spawn(exported);
    let ending = stream::once(async {
        let outcome = exported.await.map_err(Error::from).flatten();
        outcome
            .inspect_err(|error| tracing::warn!(%error, "an export broke off"))
            .map(|()| Vec::new())
    });
    let body = stream::poll_fn(move |context| chunks.poll_recv(context)).map(Ok).chain(ending);
    Ok(([(CONTENT_TYPE, "application/x-ndjson")], Body::from_stream(body)).into_response())
}
