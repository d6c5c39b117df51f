//! The border that no panic crosses.

use std::{
    any::Any,
    panic::{AssertUnwindSafe, catch_unwind},
};

use shardroute::{Error, ErrorKind, Result};

use crate::{
    error::{ErrorHandle, Status},
    pointer::Out,
};

pub(crate) const OK: Status = 0;

/// Runs an entry point that returns a plain value. Until something panics this adds no instruction.
#[inline(always)]
pub(crate) fn value<T: Copy>(fallback: T, body: impl FnOnce() -> Option<T>) -> T {
    catch(|| body().unwrap_or(fallback)).unwrap_or(fallback)
}

/// Runs an entry point that returns a status, and hands over the error if the caller asked for it.
#[inline(always)]
pub(crate) fn status(error: Out<'_, *mut ErrorHandle>, body: impl FnOnce() -> Result<()>) -> Status {
    match catch(body).unwrap_or_else(|panic| Err(internal(&*panic))) {
        Ok(()) => OK,
        Err(failure) => report(&failure, error),
    }
}

/// Runs a `_free` function.
pub(crate) fn free<T>(owned: T) {
    _ = catch(|| drop(owned));
}

#[inline(always)]
fn catch<T>(body: impl FnOnce() -> T) -> std::thread::Result<T> {
    // Routers never change, and a route or command table that a panic interrupts is still safe to free.
    catch_unwind(AssertUnwindSafe(body))
}

#[cold]
fn report(failure: &Error, error: Out<'_, *mut ErrorHandle>) -> Status {
    if let Some(error) = error {
        error.write(Box::into_raw(Box::new(ErrorHandle::new(failure))));
    }
    failure.kind().number()
}

#[cold]
fn internal(panic: &(dyn Any + Send)) -> Error {
    let cause = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
    ErrorKind::Internal.error(format!("a fault in shardroute, please report it: {}", cause.unwrap_or("cause unknown")))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_gives_the_fallback_value() {
        assert_eq!(value(-1, || panic!("broken")), -1);
    }

    #[test]
    fn a_panic_gives_the_internal_status() {
        assert_eq!(status(None, || panic!("broken")), ErrorKind::Internal.number());
    }

    #[test]
    fn the_error_for_a_panic_keeps_its_text() {
        let panics = [catch(|| panic!("node 7")), catch(|| panic!("node {}", std::hint::black_box(7)))];
        for panic in panics {
            let panic: std::thread::Result<()> = panic;
            assert!(internal(&*panic.unwrap_err()).message().ends_with(": node 7"));
        }
    }
}
