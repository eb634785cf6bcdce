//! Accepts connections, drops slow ones, and lets requests finish when the service stops.

use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::serve::Listener;
use hyper::server::conn::http1;
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use tokio::net::{TcpListener, TcpSocket, TcpStream};
use tokio::sync::Semaphore;
use tokio::time::timeout;
use tokio_io_timeout::TimeoutWriter;
use tokio_util::sync::CancellationToken;

use super::App;

const MAX_CONNECTIONS: u64 = 10_000;
/// Open files that clients must leave, or they would keep the service from reaching Postgres.
const OWN_FILES: u64 = 64;
/// Connections that wait to be accepted. Past it, a client's next try comes a second later.
const BACKLOG: u32 = 4_096;
/// How long a client may stay idle, take over a request's headers, or read none of an answer.
const CLIENT_TIMEOUT: Duration = Duration::from_secs(30);
/// Bounds a connection's read buffer, and with it the request line and headers.
const MAX_HEADER_BYTES: usize = 128 << 10;
const LINGER: Duration = Duration::from_secs(5);
/// Below the 30 seconds after which orchestrators usually kill.
const SHUTDOWN_GRACE: Duration = Duration::from_secs(25);

pub fn listen(address: SocketAddr) -> std::io::Result<TcpListener> {
    let socket = if address.is_ipv4() { TcpSocket::new_v4() } else { TcpSocket::new_v6() }?;
    socket.set_reuseaddr(true)?;
    socket.bind(address)?;
    socket.listen(BACKLOG)
}

/// Returns once `app.stopping` is cancelled and the requests in flight are answered.
pub async fn serve(mut listener: TcpListener, app: &'static App) -> anyhow::Result<()> {
    let router = super::router(app)?;
    let room = room_for_connections()?;
    let connections = Arc::new(Semaphore::new(room as usize));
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
    if timeout(SHUTDOWN_GRACE, connections.acquire_many(room)).await.is_err() {
        tracing::warn!("stopping with requests still in flight");
    }
    Ok(())
}

fn room_for_connections() -> std::io::Result<u32> {
    let files = rlimit::increase_nofile_limit(MAX_CONNECTIONS + OWN_FILES)?;
    let room = files.saturating_sub(OWN_FILES).clamp(1, MAX_CONNECTIONS);
    if room < MAX_CONNECTIONS {
        tracing::warn!("the limit on open files leaves room for only {room} connections");
    }
    Ok(room as u32)
}

async fn converse(mut stream: TcpStream, router: Router, stopping: CancellationToken) {
    stream.set_nodelay(true).ok();
    {
        let mut stream = TimeoutWriter::new(&mut stream);
        stream.set_timeout(Some(CLIENT_TIMEOUT));
        let stream = std::pin::pin!(stream);
        let connection = http1::Builder::new()
            .timer(TokioTimer::new())
            .header_read_timeout(CLIENT_TIMEOUT)
            .max_buf_size(MAX_HEADER_BYTES)
            .serve_connection(TokioIo::new(stream), TowerToHyperService::new(router));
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
