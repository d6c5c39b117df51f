//! What to do with each key of a pool. Nothing here touches a socket.

/// An index into a job's servers. Addresses that reach the same server have the same one.
pub(super) type ServerId = usize;

/// What the clients are doing while keys move.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum PoolMode {
    /// They have stopped writing, and will switch afterwards. Nothing is lost.
    #[default]
    Move,
    /// As `Move`, but the sources keep their keys, so that the switch can be undone.
    Copy,
    /// They have switched already, and can bear misses.
    Cache,
}

/// Which value stays, of a key that differs between its old and its new server.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OnConflict {
    /// The old server's.
    Source,
    /// The new server's.
    Target,
}

/// What a key that was found on a server needs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Need {
    Nothing,
    MoveTo(ServerId),
    /// No client reads it here, so it may be stale. Moving it could bring a deleted key back.
    Stray,
    Unowned,
}

pub(super) fn need(found_on: ServerId, old_owner: Option<ServerId>, new_owner: Option<ServerId>) -> Need {
    match new_owner {
        _ if new_owner == Some(found_on) => Need::Nothing,
        _ if old_owner != Some(found_on) => Need::Stray,
        Some(target) => Need::MoveTo(target),
        None => Need::Unowned,
    }
}

/// What to do with a key that is on both its servers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Settlement {
    /// The target has what it should, so the source's copy is done with.
    KeepTarget,
    Overwrite,
    KeepBoth,
}

/// `same` is asked only if its answer matters, since comparing a large value takes long.
pub(super) fn settle<E>(
    mode: PoolMode,
    choice: Option<OnConflict>,
    same: impl FnOnce() -> Result<bool, E>,
) -> Result<Settlement, E> {
    // Clients that have switched write to the target, so its value is the newer one.
    Ok(match choice.or((mode == PoolMode::Cache).then_some(OnConflict::Target)) {
        Some(OnConflict::Target) => Settlement::KeepTarget,
        _ if same()? => Settlement::KeepTarget,
        Some(OnConflict::Source) => Settlement::Overwrite,
        None => Settlement::KeepBoth,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_key_on_its_old_owner_moves() {
        assert_eq!(need(0, Some(0), Some(1)), Need::MoveTo(1));
        assert_eq!([need(0, Some(0), Some(0)), need(0, Some(1), Some(0))], [Need::Nothing; 2]);
        assert_eq!([need(0, Some(1), Some(1)), need(0, Some(1), Some(2)), need(0, None, None)], [Need::Stray; 3]);
        assert_eq!(need(0, Some(0), None), Need::Unowned);
    }

    #[test]
    fn different_values_are_both_kept_unless_someone_has_chosen() {
        let settled = |mode, choice, same| settle(mode, choice, || Ok::<_, ()>(same)).unwrap();
        for mode in [PoolMode::Move, PoolMode::Copy] {
            assert_eq!(
                [settled(mode, None, false), settled(mode, None, true)],
                [Settlement::KeepBoth, Settlement::KeepTarget]
            );
            assert_eq!(settled(mode, Some(OnConflict::Target), false), Settlement::KeepTarget);
        }
        assert_eq!(settled(PoolMode::Cache, None, false), Settlement::KeepTarget);
        assert_eq!(settled(PoolMode::Cache, Some(OnConflict::Source), false), Settlement::Overwrite);
    }
}
