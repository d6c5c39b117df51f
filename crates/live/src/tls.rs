//! TLS. The server's certificate is always verified.

use std::{fmt::Display, io, path::Path, sync::Arc};

use rustls::{
    CertificateError, ClientConfig, ClientConnection, RootCertStore,
    pki_types::{CertificateDer, PrivateKeyDer, ServerName, pem::PemObject},
};
use shardroute::{Error, ErrorKind, Result};
use shardroute_core::text::quote;

use crate::AccessOptions;

#[derive(Clone)]
pub struct Tls {
    config: Arc<ClientConfig>,
    server_name: Option<String>,
}

impl Tls {
    /// None, unless it is `required` or the options speak of TLS.
    pub fn new(options: &AccessOptions, required: bool) -> Result<Option<Self>> {
        let AccessOptions { tls, ca_file, certificate_file, key_file, server_name, .. } = options;
        let has_files = ca_file.is_some() || certificate_file.is_some() || key_file.is_some();
        if !(required || *tls || has_files || server_name.is_some()) {
            return Ok(None);
        }
        #[allow(deprecated, reason = "ring has no post-quantum key exchange, but is small and builds anywhere")]
        let provider = rustls::crypto::ring::default_provider();
        let builder = ClientConfig::builder_with_provider(provider.into())
            .with_safe_default_protocol_versions()
            .map_err(|error| ErrorKind::Internal.error(error.to_string()))?
            .with_root_certificates(roots(ca_file.as_deref())?);
        let config = match (certificate_file, key_file) {
            (None, None) => builder.with_no_client_auth(),
            (None, Some(_)) => return Err(ErrorKind::InvalidArgument.error("got a key, expected its certificate too")),
            (Some(chain_file), key_file) => {
                let chain = certificates(chain_file)?;
                let key_file = key_file.as_ref().unwrap_or(chain_file);
                let key = PrivateKeyDer::from_pem_slice(&read(key_file)?)
                    .map_err(|_| unusable(key_file, "expected an unencrypted private key in PEM form"))?;
                builder
                    .with_client_auth_cert(chain, key)
                    .map_err(|error| unusable(chain_file, format!("cannot use it with this key: {error}")))?
            }
        };
        Ok(Some(Self { config: config.into(), server_name: server_name.clone() }))
    }

    pub fn client(&self, host: &str) -> Result<ClientConnection> {
        let name = self.server_name.as_deref().unwrap_or(host);
        let name = ServerName::try_from(name.to_owned()).map_err(|_| {
            ErrorKind::InvalidArgument.error(format!("got {}, expected a host name or IP address for TLS", quote(name)))
        })?;
        ClientConnection::new(self.config.clone(), name).map_err(|error| ErrorKind::Io.error(error.to_string()))
    }
}

fn roots(ca_file: Option<&Path>) -> Result<RootCertStore> {
    let mut roots = RootCertStore::empty();
    match ca_file {
        None => _ = roots.add_parsable_certificates(rustls_native_certs::load_native_certs().certs),
        Some(path) => {
            for certificate in certificates(path)? {
                roots.add(certificate).map_err(|error| unusable(path, error))?;
            }
        }
    }
    Ok(roots)
}

fn certificates(path: &Path) -> Result<Vec<CertificateDer<'static>>> {
    match CertificateDer::pem_slice_iter(&read(path)?).collect::<Result<Vec<_>, _>>() {
        Ok(certificates) if !certificates.is_empty() => Ok(certificates),
        // The parser's own message could quote a line of a key.
        _ => Err(unusable(path, "expected certificates in PEM form, each from a line -----BEGIN CERTIFICATE-----")),
    }
}

fn read(path: &Path) -> Result<Vec<u8>> {
    std::fs::read(path).map_err(|error| ErrorKind::Io.error(format!("cannot read it: {error}")).within(path.display()))
}

fn unusable(path: &Path, why: impl Display) -> Error {
    ErrorKind::InvalidArgument.error(why.to_string()).within(path.display())
}

/// Adds what would help, to a failure that TLS reports.
pub fn with_advice(error: io::Error) -> io::Error {
    use rustls::{AlertDescription as Alert, Error::*};
    let advice = match error.get_ref().and_then(|inner| inner.downcast_ref()) {
        Some(InvalidCertificate(CertificateError::UnknownIssuer)) => "give the authority that signed it with --cacert",
        Some(InvalidCertificate(CertificateError::NotValidForNameContext { .. })) => "--sni gives the name to expect",
        Some(AlertReceived(Alert::CertificateRequired | Alert::HandshakeFailure | Alert::UnknownCA)) => {
            "the server may want a client certificate that it trusts: see --cert and --key"
        }
        Some(InvalidMessage(_)) => "if the server does not use TLS, write redis://",
        _ => return error,
    };
    io::Error::new(error.kind(), format!("{error}; {advice}"))
}
