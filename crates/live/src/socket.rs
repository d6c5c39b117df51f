//! A socket on which every wait ends.
//!
//! The `redis` crate's own connections limit each read but not their sum, and do not limit a name's resolution, so a
//! server that drips bytes could hold one for ever.

use std::{
    io::{self, Read, Write},
    net::{SocketAddr, TcpStream, ToSocketAddrs},
    sync::mpsc,
    thread,
    time::{Duration, Instant},
};

/// Each byte moved earns this much more time, so that a large value can cross a link as slow as 100 kB/s.
const TIME_PER_BYTE: Duration = Duration::from_micros(10);

pub struct Socket {
    stream: Box<dyn Stream>,
    timeout: Duration,
    /// The limit that the stream has now, kept to save a system call on most reads and writes.
    applied: Duration,
    /// When this request or reply first used the socket. Most replies of a pipeline are already buffered.
    started: Option<Instant>,
    moved: u32,
}

trait Stream: Read + Write + Send {
    fn limit_waits(&self, limit: Duration) -> io::Result<()>;
}

impl Stream for TcpStream {
    fn limit_waits(&self, limit: Duration) -> io::Result<()> {
        self.set_read_timeout(Some(limit)).and(self.set_write_timeout(Some(limit)))
    }
}

#[cfg(unix)]
impl Stream for std::os::unix::net::UnixStream {
    fn limit_waits(&self, limit: Duration) -> io::Result<()> {
        self.set_read_timeout(Some(limit)).and(self.set_write_timeout(Some(limit)))
    }
}

impl Socket {
    pub fn tcp(host: &str, port: u16, timeout: Duration) -> io::Result<Self> {
        let started = Instant::now();
        let addrs: Vec<SocketAddr> = match host.parse() {
            Ok(ip) => vec![SocketAddr::new(ip, port)],
            Err(_) => {
                let name = (host.to_owned(), port);
                within(timeout, move || name.to_socket_addrs())?.collect()
            }
        };
        let mut failure = timed_out(timeout);
        for (tried, addr) in addrs.iter().enumerate() {
            // An address that is silent leaves time for the others.
            let share = timeout.saturating_sub(started.elapsed()) / (addrs.len() - tried) as u32;
            match TcpStream::connect_timeout(addr, share.max(Duration::from_millis(1))) {
                Ok(stream) => return stream.set_nodelay(true).map(|()| Self::new(stream, timeout)),
                Err(error) => failure = name_timeout(error, timeout),
            }
        }
        Err(failure)
    }

    #[cfg(unix)]
    pub fn unix(path: &str, timeout: Duration) -> io::Result<Self> {
        let path = path.to_owned();
        Ok(Self::new(within(timeout, || std::os::unix::net::UnixStream::connect(path))?, timeout))
    }

    #[cfg(not(unix))]
    pub fn unix(_: &str, _: Duration) -> io::Result<Self> {
        Err(io::ErrorKind::Unsupported.into())
    }

    fn new(stream: impl Stream + 'static, timeout: Duration) -> Self {
        Self { stream: Box::new(stream), timeout, applied: Duration::ZERO, started: None, moved: 0 }
    }

    /// Starts the clock for one request or one reply.
    pub fn allow(&mut self, timeout: Duration) {
        self.timeout = timeout;
        self.started = None;
        self.moved = 0;
    }

    fn transfer(&mut self, mut step: impl FnMut(&mut dyn Stream) -> io::Result<usize>) -> io::Result<usize> {
        let started = *self.started.get_or_insert_with(Instant::now);
        loop {
            let allowed = self.timeout.saturating_add(TIME_PER_BYTE * self.moved);
            let left = allowed.saturating_sub(started.elapsed()).min(self.timeout);
            if left.is_zero() {
                return Err(timed_out(self.timeout));
            }
            if self.applied.is_zero() || self.applied.abs_diff(left) > self.timeout / 16 {
                self.stream.limit_waits(left)?;
                self.applied = left;
            }
            match step(&mut *self.stream) {
                Ok(count) => {
                    self.moved = self.moved.saturating_add(count.try_into().unwrap_or(u32::MAX));
                    return Ok(count);
                }
                // A signal interrupts a wait that has a limit, even where others are restarted.
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Err(error) => return Err(name_timeout(error, self.timeout)),
            }
        }
    }
}

impl Read for Socket {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.transfer(|stream| stream.read(buffer))
    }
}

impl Write for Socket {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.transfer(|stream| stream.write(bytes))
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Runs a call that has no time limit of its own on a thread, which is left behind if it is late.
fn within<T: Send + 'static>(
    timeout: Duration,
    call: impl FnOnce() -> io::Result<T> + Send + 'static,
) -> io::Result<T> {
    let (sender, receiver) = mpsc::channel();
    thread::Builder::new().spawn(move || _ = sender.send(call()))?;
    receiver.recv_timeout(timeout).unwrap_or_else(|_| Err(timed_out(timeout)))
}

fn name_timeout(error: io::Error, timeout: Duration) -> io::Error {
    if matches!(error.kind(), io::ErrorKind::WouldBlock | io::ErrorKind::TimedOut) { timed_out(timeout) } else { error }
}

fn timed_out(timeout: Duration) -> io::Error {
    io::Error::new(io::ErrorKind::TimedOut, format!("timed out after {} s (see --timeout)", timeout.as_secs_f64()))
}
