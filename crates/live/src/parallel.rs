//! Several servers or files at once.

use std::{collections::VecDeque, sync::mpsc, thread};

use shardroute::{Error, ErrorKind, Result};

/// How many batches a reader may be ahead by.
const AHEAD: usize = 8;

/// Runs `read` on up to `width` sources at once, and gives each source's result, in order.
///
/// `each` gets the readers' batches on this thread, with the index of their source. It takes one from each reader in
/// turn, so that the order does not depend on timing. The first error stops them all.
pub fn read_in_turns<S: Sync, B: Send, T: Send, E: From<Error>>(
    sources: &[S],
    width: usize,
    read: impl Fn(&S, &mut dyn FnMut(B) -> Result<()>) -> Result<T> + Sync,
    mut each: impl FnMut(usize, B) -> Result<(), E>,
) -> Result<Vec<T>, E> {
    thread::scope(|scope| {
        let read = &read;
        let mut waiting = sources.iter().enumerate().map(|(index, source)| {
            let (sender, batches) = mpsc::sync_channel(AHEAD);
            let mut send = move |batch| sender.send(batch).map_err(|_| ErrorKind::Internal.error("nobody is reading"));
            (index, batches, scope.spawn(move || read(source, &mut send)))
        });
        let mut running: VecDeque<_> = waiting.by_ref().take(width).collect();
        let mut results = Vec::new();
        while let Some((index, batches, reader)) = running.pop_front() {
            if let Ok(batch) = batches.recv() {
                each(index, batch)?;
                running.push_back((index, batches, reader));
            } else {
                results.push((index, join(reader)?));
                running.extend(waiting.next());
            }
        }
        results.sort_by_key(|&(index, _)| index);
        Ok(results.into_iter().map(|(_, result)| result).collect())
    })
}

/// Runs `job` on every item, each on a thread of its own. It fails only once all have ended.
pub(crate) fn all_at_once<I: Send, T: Send>(
    items: impl IntoIterator<Item = I>,
    job: impl Fn(I) -> Result<T> + Sync,
) -> Result<Vec<T>> {
    thread::scope(|scope| {
        let job = &job;
        let mut items = items.into_iter();
        let first = items.next();
        let threads: Vec<_> = items.map(|item| scope.spawn(move || job(item))).collect();
        first.map(job).into_iter().chain(threads.into_iter().map(join)).collect()
    })
}

fn join<T>(thread: thread::ScopedJoinHandle<'_, T>) -> T {
    thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}
