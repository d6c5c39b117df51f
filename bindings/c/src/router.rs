//! The router handle: building it, what it says of itself, and freeing it.

use std::{
    ffi::{CString, c_char},
    mem::MaybeUninit,
    ptr,
    sync::OnceLock,
};

use shardroute::{Result, Router};
use shardroute_formats::ParseOptions;

use crate::{
    error::{ErrorHandle, Status, c_message},
    guard,
    node::NodeStrings,
    pointer::{self, Out},
};

/// Says where keys go. It never changes, so any number of threads may use one at once, with no lock.
pub struct RouterHandle {
    pub(crate) router: Router,
    /// By node index.
    pub(crate) strings: Vec<NodeStrings>,
    // These two walk the whole ring, so they wait until asked for.
    fingerprint: OnceLock<CString>,
    warnings: OnceLock<Vec<CString>>,
}

impl RouterHandle {
    /// The router behind a handle that may not be NULL.
    #[inline]
    pub(crate) fn required(handle: Option<&Self>) -> Result<&Router> {
        Ok(&pointer::required(handle, "router", "a router")?.router)
    }

    /// Builds a router, if there is somewhere to put it, and gives it to the caller.
    pub(crate) fn hand_over(out: Out<'_, *mut Self>, build: impl FnOnce() -> Result<Router>) -> Result<()> {
        let out = pointer::required(out, "out", "the address of a `shardroute_router *`")?;
        use_environment();
        let router = build()?;
        let strings = router.nodes().iter().map(NodeStrings::new).collect::<Result<_>>()?;
        let handle = Self { router, strings, fingerprint: OnceLock::new(), warnings: OnceLock::new() };
        out.write(Box::into_raw(Box::new(handle)));
        Ok(())
    }

    fn fingerprint(&self) -> &CString {
        self.fingerprint.get_or_init(|| c_message(&self.router.fingerprint()))
    }

    fn warnings(&self) -> &[CString] {
        self.warnings.get_or_init(|| self.router.warnings().iter().map(|warning| c_message(warning)).collect())
    }
}

/// Lets a topology refer to an environment variable. C has no call that starts the library, so each build makes this one.
pub(crate) fn use_environment() {
    shardroute::read_variables_from(|name| std::env::var(name).ok());
}

/// Builds a router from a topology in any format that shardroute reads, recognised by its content.
///
/// `pool` picks one where the text holds several, and may be NULL. The caller owns `*out`, and frees it with
/// `shardroute_router_free`. Any thread may call it.
///
/// # Safety
///
/// `text` is `len` bytes, and needs no NUL. It and `pool` are borrowed for the call.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shardroute_router_parse(
    text: *const u8,
    len: usize,
    pool: *const c_char,
    out: Option<&mut MaybeUninit<*mut RouterHandle>>,
    error: Option<&mut MaybeUninit<*mut ErrorHandle>>,
) -> Status {
    // SAFETY: the caller's promise is the same, and `host` may be NULL.
    unsafe { shardroute_router_parse_with_host(text, len, pool, ptr::null(), out, error) }
}

/// `shardroute_router_parse`, for a cluster reply that may leave out the host of the node that gave it.
///
/// `host` is the host that was asked, and may be NULL.
///
/// # Safety
///
/// `text` is `len` bytes, and needs no NUL. It, `pool` and `host` are borrowed for the call.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shardroute_router_parse_with_host(
    text: *const u8,
    len: usize,
    pool: *const c_char,
    host: *const c_char,
    out: Option<&mut MaybeUninit<*mut RouterHandle>>,
    error: Option<&mut MaybeUninit<*mut ErrorHandle>>,
) -> Status {
    guard::status(error, || {
        // SAFETY: the caller promises `len` bytes and the two strings.
        let (text, pool, host) = unsafe {
            let text = pointer::array(text, len, "text")?;
            (text, pointer::optional_text(pool, "pool")?, pointer::optional_text(host, "host")?)
        };
        RouterHandle::hand_over(out, || shardroute_formats::parse(text, &ParseOptions { pool, host }))
    })
}

/// Frees a router and every string that it lent. Routers derived from it stay valid. NULL does nothing.
///
/// No other thread may still be using it.
#[unsafe(no_mangle)]
pub extern "C" fn shardroute_router_free(router: Option<Box<RouterHandle>>) {
    guard::free(router);
}

/// The router's fingerprint, `1:<hex>`: two routers that have the same one send every key to the same address.
///
/// The string lives as long as the router. A NULL router gives NULL.
#[unsafe(no_mangle)]
pub extern "C" fn shardroute_router_fingerprint(router: Option<&RouterHandle>) -> *const c_char {
    guard::value(ptr::null(), || Some(router?.fingerprint().as_ptr()))
}

/// How many warnings the topology has: traps, such as a hash that sends every key to one node. A NULL router has 0.
#[unsafe(no_mangle)]
pub extern "C" fn shardroute_router_warning_count(router: Option<&RouterHandle>) -> usize {
    guard::value(0, || Some(router?.warnings().len()))
}

/// One warning, counted from 0, or NULL if there is no such warning. The string lives as long as the router.
#[unsafe(no_mangle)]
pub extern "C" fn shardroute_router_warning(router: Option<&RouterHandle>, position: usize) -> *const c_char {
    guard::value(ptr::null(), || Some(router?.warnings().get(position)?.as_ptr()))
}
