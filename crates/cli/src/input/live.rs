//! How to reach running servers.

use std::{path::PathBuf, time::Duration};

use shardroute::Result;
use shardroute_live::{Access, AccessOptions, Password, Url};

/// The options of every command that can talk to a server, spelt as redis-cli's are.
#[derive(Clone, clap::Args)]
#[command(next_help_heading = "Connection (the password comes from the URL, or from REDISCLI_AUTH)")]
pub struct AccessArgs {
    /// The ACL user, unless the URL names one
    #[arg(long, value_name = "NAME")]
    user: Option<String>,
    /// Use TLS. A rediss:// URL, --cacert, --cert, --key and --sni also turn it on
    #[arg(long)]
    tls: bool,
    /// Trust the certificate authorities in this PEM file instead of the system's
    #[arg(long, value_name = "FILE")]
    cacert: Option<PathBuf>,
    /// A client certificate, in PEM form
    #[arg(long, value_name = "FILE")]
    cert: Option<PathBuf>,
    /// That certificate's private key, in PEM form
    #[arg(long = "key", value_name = "FILE", requires = "cert")]
    private_key: Option<PathBuf>,
    /// Expect this name in every server's certificate instead of the server's host
    #[arg(long, value_name = "NAME")]
    sni: Option<String>,
    /// How long to wait for a connection or a reply
    #[arg(long, value_name = "SECONDS", default_value = "5", value_parser = seconds)]
    timeout: Duration,
    // Ends the heading, which clap would otherwise keep for the options that a command declares after these.
    #[command(flatten, next_help_heading = None)]
    _end: NoArgs,
}

#[derive(Clone, clap::Args)]
struct NoArgs {}

impl AccessArgs {
    /// Access to the deployment at a URL, or else to nodes whose addresses come from a file.
    pub fn access(&self, url: Option<&Url>) -> Result<Access> {
        let options = AccessOptions {
            user: self.user.clone(),
            password: Password::from_environment(),
            tls: self.tls,
            ca_file: self.cacert.clone(),
            certificate_file: self.cert.clone(),
            key_file: self.private_key.clone(),
            server_name: self.sni.clone(),
            timeout: self.timeout,
        };
        url.map_or_else(|| Access::new(&options), |url| Access::for_url(url, &options))
    }
}

pub fn seconds(text: &str) -> Result<Duration, &'static str> {
    let seconds =
        text.strip_suffix('s').unwrap_or(text).parse().ok().filter(|seconds| (0.001..=86_400.0).contains(seconds));
    seconds.map(Duration::from_secs_f64).ok_or("expected a number of seconds, from 0.001 to 86400")
}
