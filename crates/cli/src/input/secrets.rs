//! Keeping a password out of the output, wherever on the command line it was put.

use std::ffi::OsString;

use clap::{ArgMatches, Command};
use shardroute::{ErrorKind, Result};
use shardroute_core::address::credentials::{MASK, has_password, hide};

use super::source::Source;

/// An argument without what could be an address's credentials, however the address is mistyped.
pub fn masked(argument: &str) -> String {
    let (option, value) = match argument.split_once('=') {
        Some((option, _)) if option.starts_with("--") && !option.contains([':', '@']) => {
            argument.split_at(option.len() + 1)
        }
        _ => ("", argument),
    };
    let value = hide(value);
    match (value.split_once("://"), value.rsplit_once('@')) {
        (Some((scheme, _)), _) if !scheme.contains([':', '@']) => format!("{option}{scheme}://..."),
        (_, Some((_, rest))) => format!("{option}...@{}", masked(rest)),
        _ => format!("{option}{value}"),
    }
}

/// Clap's complaint about these arguments, as it would be if they held no credentials.
pub fn usage_error(command: Command, arguments: &[OsString], original: &clap::Error) -> String {
    match command.try_get_matches_from(arguments.iter().map(|argument| masked(&argument.to_string_lossy()))) {
        Err(error) if error.kind() == original.kind() => error.render().to_string(),
        _ => format!("{}\n", original.kind()),
    }
}

/// Refuses a server's URL with credentials where it would be taken for a key, a node or a path, and so be printed.
pub fn refuse_misplaced_urls(command: &Command, matches: &ArgMatches) -> Result<()> {
    let Some((name, matches)) = matches.subcommand() else { return Ok(()) };
    for argument in command.find_subcommand(name).into_iter().flat_map(Command::get_arguments) {
        let id = argument.get_id().as_str();
        let value_name = argument.get_value_names().and_then(<[_]>::first);
        let mut values: Vec<_> = matches.try_get_raw(id).into_iter().flatten().flatten().collect();
        let is_hint = value_name.is_some_and(|name| name == "HINT");
        // One hint is a topology, and several are nodes.
        let takes_urls = matches.try_get_many::<Source>(id).is_ok()
            || value_name.is_some_and(|name| name == "URL" || (is_hint && values.len() == 1));
        // A server to be scanned is named by its URL's host and port alone.
        if is_hint && matches.get_flag("scan") {
            values.retain(|&value| Source::from(value.to_owned()).url_scheme().is_none());
        }
        if !takes_urls && values.iter().any(|value| is_login(&value.to_string_lossy())) {
            let location = argument
                .get_long()
                .map_or_else(|| value_name.map_or(id, |name| name).into(), |long| format!("--{long}"));
            let message = "got a server's URL with credentials, which this argument does not take; \
                           a node is HOST:PORT, and a key of this form can come from a key file";
            return Err(ErrorKind::InvalidArgument.error(message).at(location));
        }
    }
    Ok(())
}

fn is_login(value: &str) -> bool {
    // Its password is a reference to a variable.
    if value.contains("${") && !value.match_indices("://").any(|(at, _)| has_password(&value[at..])) {
        return false;
    }
    let value = without_masks(value).to_ascii_lowercase();
    let schemes = ["redis:/", "rediss:/", "valkey:/", "valkeys:/"];
    schemes
        .iter()
        .filter_map(|scheme| value.split_once(scheme))
        .any(|(_, rest)| rest.contains('@') || rest.contains("password="))
}

/// A node is named as it is shown, with a mask for its credentials.
fn without_masks(value: &str) -> String {
    let mut pieces = value.split(MASK);
    let mut kept = String::from(pieces.next().unwrap_or_default());
    for piece in pieces {
        let rest = piece.trim_start_matches(|digit: char| digit.is_ascii_digit());
        if kept.ends_with("://") {
            kept.push_str(rest.strip_prefix('@').unwrap_or(rest));
        } else {
            kept = format!("{}{rest}", kept.strip_suffix("password=").unwrap_or(&kept));
        }
    }
    kept
}
