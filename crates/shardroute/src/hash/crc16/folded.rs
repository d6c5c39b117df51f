//! CRC-16 by carry-less multiplication, looking for a hash tag in the registers that it has loaded anyway.

use core::hint::select_unpredictable;

use super::{BATCH, POLYNOMIAL, table};
use crate::cpu::carryless::{Carryless, Vector};
use crate::cpu::fold::{Folder, Pieces, SHORTEST};
use crate::cpu::words::set_bits;
use crate::tag::hash_tag;

static FOLDER: Folder<false> = Folder::new(POLYNOMIAL as u64, 16);

pub fn xmodem(cpu: Carryless, bytes: &[u8]) -> u16 {
    cpu.enter(
        #[inline(always)]
        move || {
            if Pieces::fit(bytes.len()) {
                of_pieces(cpu, Pieces::load(cpu, bytes))
            } else if bytes.len() < SHORTEST {
                table::xmodem(bytes)
            } else {
                FOLDER.fold_long(cpu, 0, bytes, None).map_or(0, |folded| finish(cpu, folded))
            }
        },
    )
}

pub fn of_hash_tag(cpu: Carryless, key: &[u8]) -> u16 {
    cpu.enter(
        #[inline(always)]
        move || {
            if !Pieces::fit(key.len()) {
                return of_unusual_length(cpu, key);
            }
            let pieces = Pieces::load(cpu, key);
            if pieces.contains(b'{') { of_key_with_brace(cpu, key, pieces) } else { of_pieces(cpu, pieces) }
        },
    )
}

/// Hashes every key as if it were an ordinary one, with no branch to mispredict, and then redoes those that were not.
pub fn of_hash_tags(cpu: Carryless, keys: &[&[u8]], crcs: &mut [u16]) {
    assert!(keys.len() <= BATCH && keys.len() == crcs.len());
    cpu.enter(
        #[inline(always)]
        move || {
            // Where both ends of a batch would be redone, most of it would be.
            if keys.first().is_some_and(|key| is_unusual(key)) && keys.last().is_some_and(|key| is_unusual(key)) {
                return keys.iter().zip(crcs).for_each(|(key, crc)| *crc = of_hash_tag(cpu, key));
            }
            let (mut misfits, mut with_brace) = (0, 0);
            for (&key, crc) in keys.iter().zip(&mut *crcs).rev() {
                let fits = Pieces::fit(key.len());
                let pieces = Pieces::load(cpu, select_unpredictable(fits, key, &[0; SHORTEST]));
                misfits = 2 * misfits + u64::from(!fits);
                with_brace = 2 * with_brace + u64::from(pieces.contains(b'{'));
                *crc = of_pieces(cpu, pieces);
            }
            for index in set_bits(with_brace) {
                crcs[index] = of_key_with_brace(cpu, keys[index], Pieces::load(cpu, keys[index]));
            }
            for index in set_bits(misfits) {
                crcs[index] = of_unusual_length(cpu, keys[index]);
            }
        },
    );
}

fn is_unusual(key: &[u8]) -> bool {
    !Pieces::fit(key.len()) || memchr::memchr(b'{', key).is_some()
}

#[inline(always)]
fn of_key_with_brace(cpu: Carryless, key: &[u8], pieces: Pieces) -> u16 {
    let start = pieces.places_of(b'{').trailing_zeros() + 1;
    let len = pieces.places_of(b'}').wrapping_shr(start).trailing_zeros();
    // With no `}`, `len` is 64 and runs off the key.
    match key.get(start as usize..(start + len) as usize) {
        Some(tag) if (SHORTEST..=16).contains(&tag.len()) => finish(cpu, FOLDER.fold_head(cpu, Pieces::load(cpu, tag))),
        Some(tag) if !tag.is_empty() => xmodem(cpu, tag),
        _ => xmodem(cpu, key),
    }
}

#[inline(never)]
fn of_unusual_length(cpu: Carryless, key: &[u8]) -> u16 {
    if key.len() < SHORTEST {
        return table::of_hash_tag(key);
    }
    cpu.enter(
        #[inline(always)]
        move || match FOLDER.fold_long(cpu, 0, key, Some(b'{')) {
            Some(folded) => finish(cpu, folded),
            None => xmodem(cpu, hash_tag(key)),
        },
    )
}

#[inline(always)]
fn of_pieces(cpu: Carryless, pieces: Pieces) -> u16 {
    finish(cpu, FOLDER.fold_pieces(cpu, 0, pieces))
}

#[inline(always)]
fn finish(cpu: Carryless, folded: Vector) -> u16 {
    (FOLDER.remainder(cpu, folded) >> 48) as u16
}
