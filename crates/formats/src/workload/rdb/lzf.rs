//! LZF, with which an RDB file packs strings of more than 20 bytes. Only keys are ever unpacked.

use alloc::vec::Vec;

/// Appends the `length` bytes that `packed` stands for. `None` if it is damaged.
pub(super) fn unpack(mut packed: &[u8], length: usize, out: &mut Vec<u8>) -> Option<()> {
    let start = out.len();
    while let Some(&control) = packed.split_off_first() {
        let control = usize::from(control);
        if control < 32 {
            out.extend_from_slice(packed.split_off(..control + 1)?);
        } else {
            let mut count = (control >> 5) + 2;
            if control >> 5 == 7 {
                count += usize::from(*packed.split_off_first()?);
            }
            let distance = ((control & 31) << 8 | usize::from(*packed.split_off_first()?)) + 1;
            let from = start + (out.len() - start).checked_sub(distance)?;
            // A run may overlap its own copy.
            (from..from + count).for_each(|at| out.push(out[at]));
        }
        if out.len() - start > length {
            return None;
        }
    }
    (out.len() - start == length).then_some(())
}
