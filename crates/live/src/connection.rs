//! One connection to one server. It speaks RESP2 unless it is sent `HELLO 3`.

use std::{
    io::{self, Read, Write},
    time::{Duration, Instant},
};

use redis::{Cmd, FromRedisValue, Parser, Pipeline, ServerError, Value, cmd};
use rustls::{ClientConnection, StreamOwned};
use shardroute::{Error, ErrorKind, Result};
use shardroute_core::{ServerFault, address, text::quote};

use crate::{Access, Password, socket::Socket, tls};

/// Room for Redis's largest value, twice over.
const REPLY_LIMIT: usize = 1 << 30;

/// An open connection. Its errors are located at its address, and hold no password.
///
/// Once a read or write has failed, replies can no longer be matched to commands, so every later call fails too.
pub struct Connection {
    addr: String,
    transport: Transport,
    parser: Parser,
    password: Option<Password>,
    timeout: Duration,
    reply_limit: usize,
    broken: bool,
    has_replied: bool,
    last_sent: Instant,
}

enum Transport {
    Plain(Socket),
    Tls(Box<StreamOwned<ClientConnection, Socket>>),
}

trait Duplex: Read + Write {}
impl<T: Read + Write> Duplex for T {}

impl Transport {
    fn open(access: &Access, addr: &str) -> Result<Self> {
        let failed = |error| ErrorKind::Io.error(format!("cannot connect: {error}")).with_fault(fault_of(&error));
        if addr.starts_with('/') || addr.starts_with("./") {
            return Socket::unix(addr, access.timeout).map(Self::Plain).map_err(failed);
        }
        let (host, port) = address::split_port(addr)
            .and_then(|(host, port)| Some((host.trim_matches(['[', ']']), port.parse().ok()?)))
            .filter(|&(host, port)| !matches!(host, "" | "?") && port != 0)
            .ok_or_else(|| {
                ErrorKind::InvalidArgument.error("cannot connect: expected HOST:PORT, or a socket's path")
            })?;
        let mut socket = Socket::tcp(host, port, access.timeout).map_err(failed)?;
        let Some(tls) = &access.tls else { return Ok(Self::Plain(socket)) };
        let mut client = tls.client(host)?;
        while client.is_handshaking() {
            let step = client.complete_io(&mut socket).map_err(tls::with_advice);
            step.map_err(|error| {
                ErrorKind::Io.error(format!("the TLS handshake failed: {error}")).with_fault(fault_of(&error))
            })?;
        }
        Ok(Self::Tls(Box::new(StreamOwned::new(client, socket))))
    }

    /// The stream, with its clock started.
    fn allow(&mut self, timeout: Duration) -> &mut dyn Duplex {
        match self {
            Self::Plain(socket) => {
                socket.allow(timeout);
                socket
            }
            Self::Tls(stream) => {
                stream.sock.allow(timeout);
                stream
            }
        }
    }
}

impl Connection {
    pub(crate) fn open(access: &Access, addr: &str) -> Result<Self> {
        let mut connection = Self {
            addr: addr.into(),
            transport: Transport::open(access, addr).map_err(|error| error.within(addr))?,
            parser: Parser::new(),
            password: access.password().cloned(),
            timeout: access.timeout,
            reply_limit: REPLY_LIMIT,
            broken: false,
            has_replied: false,
            last_sent: Instant::now(),
        };
        connection.log_in(access)?;
        if access.database != 0 {
            connection.query::<()>(cmd("SELECT").arg(access.database))?;
        }
        Ok(connection)
    }

    fn log_in(&mut self, access: &Access) -> Result<()> {
        if access.user().is_none() && access.password().is_none() {
            return Ok(());
        }
        let password = access.password().map_or(&[][..], Password::expose);
        match self.call(cmd("AUTH").arg(access.user()).arg(password))? {
            // REDISCLI_AUTH may be meant for other servers. redis-cli goes on too.
            Value::ServerError(error) if says(&error, "without any password") || says(&error, "no password is set") => {
                Ok(())
            }
            Value::ServerError(error) if error.code() == "WRONGPASS" => {
                Err(self.error("authentication failed: the user or password is wrong, or the user is disabled"))
            }
            Value::ServerError(error) => Err(self.refusal("AUTH", &error)),
            _ => Ok(()),
        }
    }

    /// The address that it was opened with.
    pub fn addr(&self) -> &str {
        &self.addr
    }

    pub(crate) fn idle_time(&self) -> Duration {
        self.last_sent.elapsed()
    }

    /// Changes the longest wait for a reply, as for a command that is known to be slow.
    pub fn set_timeout(&mut self, timeout: Duration) {
        self.timeout = timeout;
    }

    /// Changes the most bytes that one reply may have, which is 1 GiB at first.
    pub fn set_reply_limit(&mut self, bytes: usize) {
        self.reply_limit = bytes;
    }

    /// Runs a command and converts its reply. An error reply is an error.
    pub fn query<T: FromRedisValue>(&mut self, command: &Cmd) -> Result<T> {
        let reply = self.call(command)?;
        self.convert(command, reply)
    }

    /// Runs a command. An error reply is a [`Value::ServerError`], for the caller to judge.
    pub fn call(&mut self, command: &Cmd) -> Result<Value> {
        self.send(&command.get_packed_command())?;
        self.receive()
    }

    /// Runs commands in one round trip, and gives every reply as [`call`](Self::call) would.
    pub fn pipeline(&mut self, commands: &Pipeline) -> Result<Vec<Value>> {
        self.send(&commands.get_packed_pipeline())?;
        let replies = commands.len() + if commands.is_transaction() { 2 } else { 0 };
        (0..replies).map(|_| self.receive()).collect()
    }

    /// Sends commands whose replies are to be read later, with [`receive`](Self::receive).
    pub(crate) fn send(&mut self, packed: &[u8]) -> Result<()> {
        self.last_sent = Instant::now();
        let stream = self.stream()?;
        let sent = stream.write_all(packed).and_then(|()| stream.flush());
        sent.map_err(|error| {
            let fault = fault_of(&error);
            self.break_off(format!("cannot send: {}", tls::with_advice(error))).with_fault(fault)
        })
    }

    pub(crate) fn receive(&mut self) -> Result<Value> {
        self.stream()?;
        let mut reply = Reply { stream: self.transport.allow(self.timeout), left: self.reply_limit, failure: None };
        let parsed = self.parser.parse_value(&mut reply);
        let failure = reply.failure;
        let is_first = !std::mem::replace(&mut self.has_replied, true);
        parsed.map_err(|_| {
            let fault = failure.as_ref().map_or(Some(ServerFault::NotResp), fault_of);
            self.break_off(match failure {
                Some(_) if fault == Some(ServerFault::Closed) => match self.transport {
                    Transport::Plain(_) if is_first => {
                        "the server closed the connection; if it uses TLS, write rediss://".into()
                    }
                    _ => "the server closed the connection".into(),
                },
                Some(error) => format!("no reply: {}", tls::with_advice(error)),
                // The parser's message quotes the bytes, and a server that echoes would have sent our password.
                None => "got a reply that is not RESP, expected a Redis or Valkey server".into(),
            })
            .with_fault(fault)
        })
    }

    /// Reads bytes as they come, on a connection that has no reply pending. `None` if there are none within `wait`,
    /// and 0 once the server has closed it.
    pub(crate) fn read_raw(&mut self, buffer: &mut [u8], wait: Duration) -> Result<Option<usize>> {
        self.stream()?;
        match self.transport.allow(wait).read(buffer).map_err(|error| (fault_of(&error), error)) {
            Ok(count) => Ok(Some(count)),
            Err((Some(ServerFault::TimedOut), _)) => Ok(None),
            Err((Some(ServerFault::Closed), _)) => Ok(Some(0)),
            Err((_, error)) => Err(self.break_off(format!("no reply: {}", tls::with_advice(error)))),
        }
    }

    /// Runs commands in one round trip, and converts each reply. An error reply is an error of the command `name`.
    pub(crate) fn query_each<T: FromRedisValue>(&mut self, name: &str, commands: &Pipeline) -> Result<Vec<T>> {
        let name = cmd(name);
        self.pipeline(commands)?.into_iter().map(|reply| self.convert(&name, reply)).collect()
    }

    /// Converts the reply to a command, as [`query`](Self::query) does.
    pub fn convert<T: FromRedisValue>(&self, command: &Cmd, reply: Value) -> Result<T> {
        let name = || match command.args_iter().next() {
            Some(redis::Arg::Simple(name)) => String::from_utf8_lossy(name),
            _ => "the command".into(),
        };
        match reply {
            Value::ServerError(error) => Err(self.refusal(&name(), &error)),
            reply => {
                T::from_redis_value(reply).map_err(|_| self.error(format!("got an unexpected reply to {}", name())))
            }
        }
    }

    /// An error reply as our error, without the password that a server may quote.
    pub fn refusal(&self, command: &str, error: &ServerError) -> Error {
        if error.code() == "NOAUTH" {
            return self.error("authentication is required: give the password in the URL, or in REDISCLI_AUTH");
        }
        let said = format!("{} {}", error.code(), error.details().unwrap_or_default());
        // An unknown command is quoted with its arguments, which may be cut short.
        let mut said = said.split(", with args beginning with").next().unwrap_or_default().trim_end().to_owned();
        if let Some(password) = self.password.as_ref().filter(|password| !password.expose().is_empty()) {
            said = said.replace(&*String::from_utf8_lossy(password.expose()), "***");
        }
        let fault = (error.code() == "LOADING").then_some(ServerFault::Loading);
        self.error(format!("{command} was refused: {}", quote(&said))).with_fault(fault)
    }

    fn stream(&mut self) -> Result<&mut dyn Duplex> {
        if self.broken {
            return Err(self.error("the connection failed earlier"));
        }
        Ok(self.transport.allow(self.timeout))
    }

    fn break_off(&mut self, message: String) -> Error {
        self.broken = true;
        self.error(message)
    }

    fn error(&self, message: impl Into<String>) -> Error {
        ErrorKind::Io.error(message).at(&self.addr)
    }
}

fn fault_of(error: &io::Error) -> Option<ServerFault> {
    match error.kind() {
        io::ErrorKind::TimedOut => Some(ServerFault::TimedOut),
        io::ErrorKind::ConnectionRefused => Some(ServerFault::Refused),
        io::ErrorKind::UnexpectedEof | io::ErrorKind::ConnectionReset | io::ErrorKind::BrokenPipe => {
            Some(ServerFault::Closed)
        }
        _ => None,
    }
}

/// Whether an error reply holds these words.
pub(crate) fn says(error: &ServerError, words: &str) -> bool {
    error.details().is_some_and(|details| details.contains(words))
}

/// The bytes of one reply, which keeps the reason if they stop coming.
struct Reply<'a> {
    stream: &'a mut dyn Duplex,
    left: usize,
    failure: Option<io::Error>,
}

impl Read for Reply<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let failure = match self.stream.read(buffer) {
            Ok(0) => io::ErrorKind::UnexpectedEof.into(),
            Ok(count) if count > self.left => io::Error::other("it is larger than the limit for this command"),
            Ok(count) => {
                self.left -= count;
                return Ok(count);
            }
            Err(error) => error,
        };
        Err(self.failure.insert(failure).kind().into())
    }
}
