//! Accepts connections, drops slow ones, and lets requests finish when the service stops.

use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::serve::Listener;
use hyper::server::conn::http1;
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::Semaphore;
use tokio::time::timeout;
use tokio_util::sync::CancellationToken;

use super::App;

const MAX_CONNECTIONS: u32 = 10_000;
/// For a request's headers, and so also for an idle connection.
const HEADER_TIMEOUT: Duration = Duration::from_secs(30);
/// Bounds a connection's read buffer, and with it the request line and headers.
const MAX_HEADER_BYTES: usize = 128 << 10;
const LINGER: Duration = Duration::from_secs(5);
/// Below the 30 seconds after which orchestrators usually kill.
const SHUTDOWN_GRACE: Duration = Duration::from_secs(25);

/// Returns once `app.stopping` is cancelled and the requests in flight are answered.
pub async fn serve(mut listener: TcpListener, app: &'static App) -> anyhow::Result<()> {
    let router = super::router(app)?;
    let connections = Arc::new(Semaphore::new(MAX_CONNECTIONS as usize));
    let accept = async {
        while let Ok(permit) = Arc::clone(&connections).acquire_owned().await {
            let (stream, _) = Listener::accept(&mut listener).await;
            // A child token, as connections that wait on one token would contend for its lock.
            let conversation = converse(stream, router.clone(), app.stopping.child_token());
            tokio::spawn(async move { (conversation.await, permit) });
        }
    };
    app.stopping.run_until_cancelled(accept).await;
    drop(listener);
    if timeout(SHUTDOWN_GRACE, connections.acquire_many(MAX_CONNECTIONS)).await.is_err() {
        tracing::warn!("stopping with requests still in flight");
    }
    Ok(())
}

async fn converse(mut stream: TcpStream, router: Router, stopping: CancellationToken) {
    stream.set_nodelay(true).ok();
    {
        let connection = http1::Builder::new()
            .timer(TokioTimer::new())
            .header_read_timeout(HEADER_TIMEOUT)
            .max_buf_size(MAX_HEADER_BYTES)
            .serve_connection(TokioIo::new(&mut stream), TowerToHyperService::new(router));
        let mut connection = std::pin::pin!(connection);
        match stopping.run_until_cancelled(connection.as_mut()).await {
            Some(Ok(())) => {}
            Some(Err(_)) => return,
            None => {
                connection.as_mut().graceful_shutdown();
                connection.await.ok();
                return;
            }
        }
    }
    // Closing on a refused upload that is still arriving would reset the connection, and the
    // client would lose the refusal.
    let mut sink = tokio::io::sink();
    stopping.run_until_cancelled(timeout(LINGER, tokio::io::copy(&mut stream, &mut sink))).await;
}
