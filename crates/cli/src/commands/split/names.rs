//! File names for addresses, which may hold anything.

use std::collections::HashMap;

const LONGEST: usize = 120;

/// Gives names that are one path component, plain in a shell, and distinct even where case is ignored.
#[derive(Default)]
pub struct Names {
    uses: HashMap<String, usize>,
}

impl Names {
    pub fn next(&mut self, addr: &str) -> String {
        let keep = |(at, character): (usize, char)| {
            let is_plain = character.is_ascii_alphanumeric() || (at > 0 && matches!(character, '.' | '-'));
            if is_plain { character.to_ascii_lowercase() } else { '_' }
        };
        let mut stem: String = addr.chars().take(LONGEST).enumerate().map(keep).collect();
        if stem.is_empty() || is_windows_device(&stem) {
            stem.insert(0, '_');
        }
        // No stem has a `+`, so a numbered name is no other's plain one.
        match *self.uses.entry(stem.clone()).and_modify(|uses| *uses += 1).or_insert(1) {
            1 => format!("{stem}.resp"),
            nth => format!("{stem}+{nth}.resp"),
        }
    }
}

fn is_windows_device(stem: &str) -> bool {
    let base = stem.split('.').next().unwrap_or_default().as_bytes();
    matches!(
        base,
        b"con" | b"prn" | b"aux" | b"nul" | [b'c', b'o', b'm', b'0'..=b'9'] | [b'l', b'p', b't', b'0'..=b'9']
    )
}
