//! A listener that keeps only so many connections open, and closes those that are idle.

use std::io;
use std::net::SocketAddr;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll};
use std::time::Duration;

use axum::serve::Listener;
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt, ReadBuf};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio::time::{Instant, Sleep};

const FULL: &[u8] = b"HTTP/1.1 503 Service Unavailable\r\nretry-after: 1\r\nconnection: close\r\n\r\n\
    The server has too many connections. The setting http.max_connections allows more.\n";
/// How many are told so at a time, and for how long. Any others are simply closed.
const MOST_REFUSED: usize = 32;
const REFUSAL_TIME: Duration = Duration::from_secs(1);

pub struct Capped {
    listener: TcpListener,
    places: Arc<Semaphore>,
    refusals: Arc<Semaphore>,
    idle_time: Duration,
}

pub struct Connection {
    stream: TcpStream,
    _place: OwnedSemaphorePermit,
    idle_time: Duration,
    /// Runs from the last write. A stream of events has heartbeats, and so never meets it.
    timer: Pin<Box<Sleep>>,
    /// The client spoke last, and a call may take any time.
    is_owed_reply: bool,
}

impl Capped {
    /// A laptop that goes to sleep never closes its connections, and without `idle_time` they would fill every place.
    pub fn new(listener: TcpListener, most: u16, idle_time: Duration) -> Self {
        let places = Semaphore::new(if most == 0 { Semaphore::MAX_PERMITS } else { most.into() });
        Self { listener, places: places.into(), refusals: Semaphore::new(MOST_REFUSED).into(), idle_time }
    }
}

impl Listener for Capped {
    type Io = Connection;
    type Addr = SocketAddr;

    async fn accept(&mut self) -> (Connection, SocketAddr) {
        loop {
            let (mut stream, address) = Listener::accept(&mut self.listener).await;
            if let Ok(place) = self.places.clone().try_acquire_owned() {
                // Replies are small events, which must not wait for one another's acknowledgement.
                let _ = stream.set_nodelay(true);
                let idle_time = self.idle_time;
                let timer = Box::pin(tokio::time::sleep(self.idle_time));
                return (Connection { stream, _place: place, idle_time, timer, is_owed_reply: false }, address);
            }
            let Ok(turn) = self.refusals.clone().try_acquire_owned() else { continue };
            tokio::spawn(tokio::time::timeout(REFUSAL_TIME, async move {
                let _turn = turn;
                stream.write_all(FULL).await?;
                stream.shutdown().await?;
                // Closing over an unread request would reset the connection, and lose the reply.
                while stream.read(&mut [0; 1024]).await? > 0 {}
                io::Result::Ok(())
            }));
        }
    }

    fn local_addr(&self) -> io::Result<SocketAddr> {
        self.listener.local_addr()
    }
}

impl AsyncRead for Connection {
    fn poll_read(mut self: Pin<&mut Self>, context: &mut Context, buffer: &mut ReadBuf) -> Poll<io::Result<()>> {
        let read = Pin::new(&mut self.stream).poll_read(context, buffer);
        self.is_owed_reply |= read.is_ready();
        if !self.is_owed_reply && self.timer.as_mut().poll(context).is_ready() {
            return Poll::Ready(Err(io::ErrorKind::TimedOut.into()));
        }
        read
    }
}

impl AsyncWrite for Connection {
    fn poll_write(mut self: Pin<&mut Self>, context: &mut Context, bytes: &[u8]) -> Poll<io::Result<usize>> {
        let deadline = Instant::now() + self.idle_time;
        self.timer.as_mut().reset(deadline);
        self.is_owed_reply = false;
        // The read that is waiting may not be polled again before the timer wakes it.
        let _ = self.timer.as_mut().poll(context);
        Pin::new(&mut self.stream).poll_write(context, bytes)
    }

    fn poll_flush(mut self: Pin<&mut Self>, context: &mut Context) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_flush(context)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, context: &mut Context) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_shutdown(context)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn an_idle_connection_is_closed_and_a_slow_call_is_not() {
        const IDLE: Duration = Duration::from_millis(200);
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let address = listener.local_addr().unwrap();
        let slow = || async {
            tokio::time::sleep(3 * IDLE).await;
            "done"
        };
        let mut caller = TcpStream::connect(address).await.unwrap();
        let silent = TcpStream::connect(address).await;
        caller.write_all(b"GET / HTTP/1.1\r\nhost: localhost\r\n\r\n").await.unwrap();
        tokio::spawn(axum::serve(Capped::new(listener, 2, IDLE), axum::Router::new().fallback(slow)).into_future());
        for (mut stream, end) in [(caller, "done"), (silent.unwrap(), "")] {
            let mut reply = String::new();
            tokio::time::timeout(Duration::from_secs(60), stream.read_to_string(&mut reply)).await.unwrap().unwrap();
            assert!(reply.ends_with(end), "{reply}");
        }
    }
}
