//! Choosing a reader by the first bytes of a stream.

use alloc::{borrow::Cow, vec::Vec};

/// Holds a stream's first bytes back until there are enough to choose a `T` by.
pub(super) struct Start<T> {
    wanted: usize,
    held: Vec<u8>,
    pub chosen: Option<T>,
}

impl<T> Start<T> {
    pub fn new(wanted: usize) -> Self {
        Self { wanted, held: Vec::new(), chosen: None }
    }

    /// Once the choice is made, gives it with the bytes that it has yet to see. `is_last` forces it.
    pub fn push<'a>(
        &mut self,
        bytes: &'a [u8],
        is_last: bool,
        choose: impl FnOnce(&[u8]) -> T,
    ) -> Option<(&mut T, Cow<'a, [u8]>)> {
        let mut unseen = Cow::Borrowed(bytes);
        if self.chosen.is_none() {
            self.held.extend_from_slice(bytes);
            if self.held.len() < self.wanted && !is_last {
                return None;
            }
            self.chosen = Some(choose(&self.held[..self.wanted.min(self.held.len())]));
            unseen = Cow::Owned(core::mem::take(&mut self.held));
        }
        Some((self.chosen.as_mut()?, unseen))
    }
}
