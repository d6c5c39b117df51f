//! `MOVED`, `ASK` and the other errors of a cluster.

use pyo3::{exceptions::PyBaseException, prelude::*, types::PyString};
use shardroute::{
    ErrorKind,
    cluster::{self, RedirectKind},
};

use crate::{
    error::{OrRaise, type_name, wrong_type},
    keys,
    pickle::{self, Reduced},
    repr,
};

/// A cluster's reason for not running a command, and what to do next.
#[derive(PartialEq)]
#[pyclass(frozen, eq, module = "shardroute")]
pub struct Redirect(pub cluster::Redirect);

/// Reads an error reply or redis-py's exception, or gives None if it is no redirect. `host` is the host that replied.
#[pyfunction]
#[pyo3(signature = (reply, host=None))]
pub fn parse_redirect(reply: &Bound<'_, PyAny>, host: Option<&str>) -> PyResult<Option<Redirect>> {
    let found = if reply.is_instance_of::<PyBaseException>() {
        // redis-py drops the reply's first word, and says it with the class.
        cluster::parse_redirect(format!("{}: {reply}", type_name(reply)), host)
            .or_else(|| cluster::parse_redirect(reply.to_string(), host))
    } else if let Ok(text) = reply.cast::<PyString>() {
        cluster::parse_redirect(&*text.to_string_lossy(), host)
    } else if keys::is_string(reply) {
        cluster::parse_redirect(keys::to_bytes(reply, None)?.as_bytes(), host)
    } else {
        return Err(wrong_type("reply", reply, "an error reply as str or bytes, or an exception"));
    };
    Ok(found.map(Redirect))
}

#[pymethods]
impl Redirect {
    /// Which error it is.
    #[getter]
    fn kind(&self) -> &'static str {
        match self.0.kind {
            RedirectKind::Moved => "moved",
            RedirectKind::Ask => "ask",
            RedirectKind::TryAgain => "tryagain",
            RedirectKind::CrossSlot => "crossslot",
            RedirectKind::ClusterDown => "clusterdown",
        }
    }

    /// The slot, for `MOVED` and `ASK`.
    #[getter]
    fn slot(&self) -> Option<u16> {
        self.0.slot
    }

    /// Where to resend. With none, resend to wherever the router then says.
    #[getter]
    fn addr(&self) -> Option<&str> {
        self.0.addr.as_deref()
    }

    /// The host of `addr`. Empty means the host that replied, where that was not given.
    #[getter]
    fn host(&self) -> Option<&str> {
        self.0.host.as_deref()
    }

    /// The port that the reply names.
    #[getter]
    fn port(&self) -> Option<u16> {
        self.0.port
    }

    /// Whether resending can help.
    #[getter]
    fn retry(&self) -> bool {
        self.0.retry
    }

    /// Whether to send `ASKING` first, on the same connection.
    #[getter]
    fn asking(&self) -> bool {
        self.0.asking
    }

    /// Whether to wait a little before resending.
    #[getter]
    fn wait(&self) -> bool {
        self.0.wait
    }

    /// Whether to read the topology again soon.
    #[getter]
    fn refresh(&self) -> bool {
        self.0.refresh
    }

    fn __reduce__<'py>(this: &Bound<'py, Self>) -> PyResult<Reduced<'py>> {
        pickle::by_fields(this, &["kind", "slot", "host", "port"])
    }

    #[staticmethod]
    fn _unpickle(
        py: Python<'_>,
        kind: &str,
        slot: Option<u16>,
        host: Option<&str>,
        port: Option<u16>,
    ) -> PyResult<Self> {
        // All the rest follows from the reply. A redirect has no host where the reply had `?`.
        let target =
            slot.zip(port).map(|(slot, port)| format!("{slot} {}:{port}", if host.is_some() { "" } else { "?" }));
        let redirect = cluster::parse_redirect(format!("{} {}", kind.to_uppercase(), target.unwrap_or_default()), host);
        redirect.map(Self).ok_or_else(|| ErrorKind::InvalidArgument.error("got a damaged pickle")).or_raise(py)
    }

    fn __repr__(this: &Bound<'_, Self>) -> PyResult<String> {
        repr::of(this, &["kind", "slot", "addr", "retry", "asking", "wait", "refresh"])
    }
}
