//! `${NAME}` in an address, which stands for a secret that a scheme hashes and a document must not hold.

use alloc::{boxed::Box, format, string::String};

use once_cell::race::OnceBox;

use crate::{ErrorKind, Result};

type Source = fn(&str) -> Option<String>;

static SOURCE: OnceBox<Source> = OnceBox::new();

/// Says where the value of a `${NAME}` in a `django-redis` location comes from. Only the first call has any effect.
///
/// ```
/// shardroute::read_variables_from(|name| (name == "PASSWORD").then(|| "secret".into()));
/// let router = shardroute::Router::from_json(
///     r#"{"scheme": "django-redis", "nodes": [{"addr": "a:6379", "name": "redis://:${PASSWORD}@a:6379/1"}]}"#,
/// )?;
/// assert!(!router.to_json().contains("secret"));
/// # Ok::<(), shardroute::Error>(())
/// ```
pub fn read_variables_from(source: fn(&str) -> Option<String>) {
    SOURCE.get_or_init(|| Box::new(source));
}

/// Whether some text is one `${NAME}` and nothing else.
pub(crate) fn is_reference(text: &str) -> bool {
    let name = text.strip_prefix("${").and_then(|rest| rest.strip_suffix('}')).unwrap_or_default();
    !name.is_empty() && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
}

/// The text with each variable's value in place of its reference. The result is only for hashing: the document
/// picks the variable, so whoever wrote it could read any value that is shown, or sent to one of its servers.
pub(crate) fn expand(mut text: &str) -> Result<String> {
    let refuse = |message: String| ErrorKind::InvalidTopology.error(message);
    let mut expanded = String::new();
    while let Some((plain, rest)) = text.split_once("${")
        && let Some((name, rest)) = rest.split_once('}')
    {
        let source = SOURCE.get().ok_or_else(|| refuse(format!("${{{name}}} needs a call to read_variables_from")))?;
        let value = source(name).ok_or_else(|| {
            refuse(format!("the environment variable {name} is not set; set it to the text that LOCATION has there"))
        })?;
        expanded.extend([plain, &value]);
        text = rest;
    }
    Ok(expanded + text)
}
