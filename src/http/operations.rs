//! Counts, probes and metrics.

use axum::Json;
use axum::extract::State;
use axum::http::header::CONTENT_TYPE;
use axum::response::IntoResponse;

use super::App;
use super::extract::Ready;
use crate::serving::Stats;

/// Exact counts of what is stored
#[utoipa::path(get, path = "/v1/stats", tag = "reads", responses((status = OK, description = "The counts", body = Stats)))]
pub async fn get_stats(Ready(service): Ready) -> Json<Stats> {
    Json(service.replica.view().stats())
}

/// Liveness
#[utoipa::path(
    get, path = "/healthz", tag = "probes", security(()),
    responses((status = OK, description = "The process answers", body = String, example = "ok")),
)]
pub async fn get_health() -> &'static str {
    "ok"
}

/// Readiness
///
/// 503 until whatever is stored has been loaded. It stays 200 while Postgres is down, as reads go on.
#[utoipa::path(
    get, path = "/readyz", tag = "probes", security(()),
    responses((status = OK, description = "Reads are answered", body = String, example = "ready")),
)]
pub async fn get_readiness(_: Ready) -> &'static str {
    "ready"
}

/// Metrics for Prometheus
#[utoipa::path(
    get, path = "/metrics", tag = "admin",
    responses((status = OK, description = "In the text format", body = String, example = "kith_database_up 1")),
)]
pub async fn get_metrics(State(app): State<&'static App>) -> impl IntoResponse {
    let replica = app.service.get().map(|service| &*service.replica);
    ([(CONTENT_TYPE, "text/plain; version=0.0.4; charset=utf-8")], app.metrics.render(replica))
}
