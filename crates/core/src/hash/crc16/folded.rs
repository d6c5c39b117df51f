//! CRC-16 by carry-less multiplication, looking for a hash tag in the registers that it has loaded anyway.

use super::{POLYNOMIAL, table};
use crate::cpu::carryless::{Carryless, Vector};
use crate::cpu::fold::{Folder, Pieces, SHORTEST};
use crate::cpu::words::set_bits;
use crate::key::tag::hash_tag;

pub static FOLDER: Folder<false> = Folder::new(POLYNOMIAL as u64, 16);

pub fn xmodem(cpu: Carryless, bytes: &[u8]) -> u16 {
    cpu.enter(
        #[inline(always)]
        move || {
            if Pieces::fit_short(bytes.len()) {
                of_short(cpu, Pieces::load_short(cpu, bytes))
            } else if Pieces::fit(bytes.len()) {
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
        move || of_key(cpu, key),
    )
}

pub fn of_hash_tags<K: AsRef<[u8]>>(cpu: Carryless, keys: &[K], crcs: &mut [u16]) {
    cpu.enter(
        #[inline(always)]
        move || {
            for (keys, crcs) in keys.chunks(64).zip(crcs.chunks_mut(64)) {
                for kind in kinds(keys) {
                    for at in set_bits(kind) {
                        crcs[at] = of_key(cpu, keys[at].as_ref());
                    }
                }
            }
        },
    );
}

/// Splits 1 to 64 keys, as sets of bits, by the path that they are likely to take through [`of_key`].
///
/// Taking like keys together lets the processor guess its branches. That is not worth a pass if the first are all alike.
#[inline(always)]
fn kinds<K: AsRef<[u8]>>(keys: &[K]) -> [u64; 3] {
    let kind = |key: &K| (Pieces::fit_short(key.as_ref().len()), key.as_ref().first() == Some(&b'{'));
    let mut short = 0;
    let mut tagged = 0;
    if keys.len() >= 32 && keys[1..6].iter().any(|key| kind(key) != kind(&keys[0])) {
        for (is_short, is_tagged) in keys.iter().rev().map(kind) {
            short = 2 * short + u64::from(is_short);
            tagged = 2 * tagged + u64::from(is_tagged);
        }
    }
    [short & !tagged, tagged, !(short | tagged) & u64::MAX >> (64 - keys.len())]
}

#[inline(always)]
fn of_key(cpu: Carryless, key: &[u8]) -> u16 {
    if Pieces::fit_short(key.len()) {
        let pieces = Pieces::load_short(cpu, key);
        return if pieces.contains(b'{') { of_key_with_brace(cpu, key, pieces) } else { of_short(cpu, pieces) };
    }
    if !Pieces::fit(key.len()) {
        return of_unusual_length(cpu, key);
    }
    let pieces = Pieces::load(cpu, key);
    if pieces.contains(b'{') { of_key_with_brace(cpu, key, pieces) } else { of_pieces(cpu, pieces) }
}

#[inline(always)]
fn of_key_with_brace(cpu: Carryless, key: &[u8], pieces: Pieces) -> u16 {
    let start = pieces.offsets_of(b'{').trailing_zeros() + 1;
    let len = pieces.offsets_of(b'}').wrapping_shr(start).trailing_zeros();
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
fn of_short(cpu: Carryless, pieces: Pieces) -> u16 {
    finish(cpu, FOLDER.fold_short(cpu, 0, pieces))
}

#[inline(always)]
fn of_pieces(cpu: Carryless, pieces: Pieces) -> u16 {
    finish(cpu, FOLDER.fold_pieces(cpu, 0, pieces))
}

#[inline(always)]
fn finish(cpu: Carryless, folded: Vector) -> u16 {
    (FOLDER.remainder(cpu, folded) >> 48) as u16
}
