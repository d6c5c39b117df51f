//! A cluster's redirects, and what to do about each.

use std::{
    ffi::{CStr, CString, c_char},
    mem::MaybeUninit,
    ptr,
};

use shardroute::cluster::{self, RedirectKind};

use crate::{
    error::{ErrorHandle, Status, c_message},
    guard, pointer,
    router::RouterHandle,
    slot::SHARDROUTE_NO_SLOT,
};

/// Another master owns the slot.
pub const SHARDROUTE_REDIRECT_MOVED: i32 = 0;
/// The slot is leaving, and this key is not here.
pub const SHARDROUTE_REDIRECT_ASK: i32 = 1;
/// The slot is open, and only some of the keys are here.
pub const SHARDROUTE_REDIRECT_TRYAGAIN: i32 = 2;
/// The keys are in different slots.
pub const SHARDROUTE_REDIRECT_CROSSSLOT: i32 = 3;
/// A slot has no owner, or its owner has failed.
pub const SHARDROUTE_REDIRECT_CLUSTERDOWN: i32 = 4;

/// A cluster's reason for not running a command, and what to do next. Its strings live as long as it does.
#[repr(C)]
pub struct Redirect {
    /// One of the `SHARDROUTE_REDIRECT_` constants.
    kind: i32,
    /// The slot of a `MOVED` or `ASK`, and else `SHARDROUTE_NO_SLOT`.
    slot: u16,
    /// The port that the reply names, or 0.
    port: u16,
    /// Where to resend, as `host:port`. If it is NULL, resend to wherever the router then says.
    addr: *const c_char,
    /// The host of `addr`, or NULL. Empty means the host that replied, where that was not given.
    host: *const c_char,
    /// Whether resending can help. Cap the tries: a half-open slot redirects in a circle.
    retry: bool,
    /// Whether to send `ASKING` first, on the same connection.
    asking: bool,
    /// Whether to wait a little before resending.
    wait: bool,
    /// Whether to read the topology again soon.
    refresh: bool,
    storage: Box<RedirectStorage>,
}

/// Private.
pub struct RedirectStorage {
    parsed: cluster::Redirect,
    addr: Option<CString>,
    host: Option<CString>,
}

impl Redirect {
    fn new(parsed: cluster::Redirect) -> Self {
        let cluster::Redirect { kind, slot, port, retry, asking, wait, refresh, .. } = parsed;
        let kind = match kind {
            RedirectKind::Moved => SHARDROUTE_REDIRECT_MOVED,
            RedirectKind::Ask => SHARDROUTE_REDIRECT_ASK,
            RedirectKind::TryAgain => SHARDROUTE_REDIRECT_TRYAGAIN,
            RedirectKind::CrossSlot => SHARDROUTE_REDIRECT_CROSSSLOT,
            RedirectKind::ClusterDown => SHARDROUTE_REDIRECT_CLUSTERDOWN,
        };
        let [addr, host] = [&parsed.addr, &parsed.host].map(|text| text.as_deref().map(c_message));
        let storage = Box::new(RedirectStorage { parsed, addr, host });
        let [addr, host] = [&storage.addr, &storage.host].map(|text| text.as_deref().map_or(ptr::null(), CStr::as_ptr));
        let slot = slot.unwrap_or(SHARDROUTE_NO_SLOT);
        let port = port.unwrap_or(0);
        Self { kind, slot, port, addr, host, retry, asking, wait, refresh, storage }
    }
}

/// Reads an error reply, with or without its `-` and CRLF. `*out` is NULL if it is no redirect, which is no failure.
///
/// `host` is the host that replied, and may be NULL. The caller owns `*out`, and frees it with
/// `shardroute_redirect_free`. Any thread may call it.
///
/// # Safety
///
/// `reply` is `len` bytes, and needs no NUL. It and `host` are borrowed for the call.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shardroute_parse_redirect(
    reply: *const u8,
    len: usize,
    host: *const c_char,
    out: Option<&mut MaybeUninit<*mut Redirect>>,
    error: Option<&mut MaybeUninit<*mut ErrorHandle>>,
) -> Status {
    guard::status(error, || {
        // SAFETY: the caller promises `len` bytes and the string.
        let (reply, host) = unsafe { (pointer::array(reply, len, "reply")?, pointer::optional_text(host, "host")?) };
        let out = pointer::required(out, "out", "the address of a `shardroute_redirect *`")?;
        let redirect = cluster::parse_redirect(reply, host).map(Redirect::new).map(Box::new);
        out.write(redirect.map_or(ptr::null_mut(), Box::into_raw));
        Ok(())
    })
}

/// Frees a redirect and its strings. NULL does nothing. No other thread may still be using it.
#[unsafe(no_mangle)]
pub extern "C" fn shardroute_redirect_free(redirect: Option<Box<Redirect>>) {
    guard::free(redirect);
}

/// The router after a redirect. `MOVED` gives one slot to its new owner, which is appended if it is new.
///
/// After any other redirect, or a `MOVED` with no `addr`, the new router answers as the old one does. The caller owns
/// `*out`, and frees it with `shardroute_router_free`. `router` is unchanged, and other threads may go on using it.
#[unsafe(no_mangle)]
pub extern "C" fn shardroute_router_moved(
    router: Option<&RouterHandle>,
    redirect: Option<&Redirect>,
    out: Option<&mut MaybeUninit<*mut RouterHandle>>,
    error: Option<&mut MaybeUninit<*mut ErrorHandle>>,
) -> Status {
    guard::status(error, || {
        let router = RouterHandle::required(router)?;
        let redirect = pointer::required(redirect, "redirect", "a redirect")?;
        RouterHandle::hand_over(out, || router.moved(&redirect.storage.parsed))
    })
}
