//! A key with its IDs folded: `acme:cart:81723` is `acme:cart:*`, and `user:42:name` is `user:*:name`.
//!
//! A key is cut into *segments* at `:`, `/` and `|`, and a segment into *words* at any other punctuation.

use alloc::vec::Vec;

/// Stands for whatever follows, in a pattern that gathers rarer ones.
pub(super) const REST: &[u8] = b"**";
/// No more of a key is looked at, so that long keys cannot fill memory.
const LONGEST: usize = 200;
const MAX_SEGMENTS: usize = 8;

const DIGIT: u8 = 1;
const HEX_LETTER: u8 = 2;
const OTHER_LETTER: u8 = 4;
const BINARY: u8 = 8;
const PUNCTUATION: u8 = 16;
const TAG_END: u8 = 32;
const SEPARATOR: u8 = 64;

const CLASSES: [u8; 256] = {
    let mut classes = [0; 256];
    let mut byte = 0;
    while byte < 256 {
        classes[byte] = match byte as u8 {
            b':' | b'/' | b'|' => SEPARATOR,
            b'}' => TAG_END,
            b'0'..=b'9' => DIGIT,
            b'a'..=b'f' | b'A'..=b'F' => HEX_LETTER,
            // The last are bytes that UTF-8 never has.
            ..b' ' | 0x7F | 0xC0 | 0xC1 | 0xF5.. => BINARY,
            b'g'..=b'z' | b'G'..=b'Z' | 0x80.. => OTHER_LETTER,
            _ => PUNCTUATION,
        };
        byte += 1;
    }
    classes
};

#[inline]
fn class(byte: u8) -> u8 {
    CLASSES[usize::from(byte)]
}

/// Appends a key's pattern. If more follows its first ID, as in `tenant:42:cart`, gives the key up to there.
#[inline]
pub(super) fn fold<'k>(whole: &'k [u8], pattern: &mut Vec<u8>) -> Option<&'k [u8]> {
    let key = &whole[..whole.len().min(LONGEST)];
    let mut head = None;
    // Where the text that has yet to be copied starts.
    let mut literal = 0;
    let mut start = 0;
    for _ in 0..MAX_SEGMENTS {
        let (id, end) = read_segment(key, start);
        let is_last = end == key.len();
        if is_last && key.len() < whole.len() && id.is_none() {
            break;
        }
        // A key with no ID has to differ from its fellows somewhere.
        if let Some(id) = id.or_else(|| (is_last && head.is_none()).then(|| last_name(key, start))) {
            pattern.extend_from_slice(&key[literal..id]);
            pattern.push(b'*');
            literal = end;
            head = head.or(key.get(..end + 1));
        }
        if is_last {
            pattern.extend_from_slice(&key[literal..]);
            return head;
        }
        start = end + 1;
    }
    pattern.extend_from_slice(&key[literal..start]);
    pattern.extend_from_slice(REST);
    head
}

/// Where the segment's first ID starts, and where the segment ends.
#[inline]
fn read_segment(key: &[u8], mut start: usize) -> (Option<usize>, usize) {
    let mut id = None;
    loop {
        let mut classes = 0;
        let mut end = start;
        while let Some(class) = key.get(end).map(|&byte| class(byte)).filter(|&class| class < PUNCTUATION) {
            classes |= class;
            end += 1;
        }
        id = id.or_else(|| Some(start + find_id(&key[start..end], classes)?));
        // What follows a tag is not part of an ID in it.
        let ends_segment = |class| class == SEPARATOR || (class == TAG_END && id.is_some());
        if key.get(end).is_none_or(|&byte| ends_segment(class(byte))) {
            return (id, end);
        }
        start = end + 1;
    }
}

/// Where the ID in a word starts. `v2`, `t01` and `tenant42` are names, and `user1234` is a name and an ID.
#[inline]
fn find_id(word: &[u8], classes: u8) -> Option<usize> {
    let is_hex = classes & OTHER_LETTER == 0;
    match classes {
        DIGIT => return Some(0),
        _ if classes & BINARY != 0 => return Some(0),
        _ if classes & DIGIT == 0 => return (is_hex && word.len() >= 8).then_some(0),
        _ if is_hex && word.len() >= 4 => return Some(0),
        _ => {}
    }
    let digits = word.iter().filter(|byte| byte.is_ascii_digit()).count();
    let name = word.iter().take_while(|byte| !byte.is_ascii_digit()).count();
    let is_numbered = name + digits == word.len();
    (digits >= 3 || (word.len() >= 12 && !is_numbered)).then_some(if is_numbered { name } else { 0 })
}

/// What to fold in a key with no ID: its last segment or, if it has only one, a closing number or its last word.
fn last_name(key: &[u8], segment: usize) -> usize {
    if segment > 0 {
        return segment;
    }
    let digits = key.iter().rev().take_while(|byte| byte.is_ascii_digit()).count();
    let last_word = || key.iter().rposition(|&byte| class(byte) == PUNCTUATION).map_or(0, |at| at + 1);
    if digits > 0 { key.len() - digits } else { last_word() }
}

/// The offsets at which a pattern's levels end: its segments or, if it has only one, its words.
pub(super) fn level_ends(pattern: &[u8]) -> impl DoubleEndedIterator<Item = usize> {
    let has_segments = pattern.iter().any(|&byte| class(byte) == SEPARATOR);
    let ends_level = move |byte: u8| if has_segments { class(byte) == SEPARATOR } else { b"_-.".contains(&byte) };
    (1..=pattern.len()).filter(move |&end| ends_level(pattern[end - 1]))
}

/// The next wider pattern: `a:b:*` is within `a:b:**`, which is within `a:**`, which is within `**`.
pub(super) fn widen(pattern: &[u8]) -> Vec<u8> {
    let inner = pattern.strip_suffix(REST).map_or(pattern.len(), |before| before.len().saturating_sub(1));
    let kept = level_ends(pattern).rfind(|&end| end <= inner).unwrap_or(0);
    [&pattern[..kept], REST].concat()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ids_are_folded_and_names_are_kept() {
        for (key, expected) in [
            ("acme:cart:81723", "acme:cart:*"),
            ("user:42:name", "user:*:name"),
            ("t01:v2:tenant42:x9", "t01:v2:tenant42:*"),
            ("{acme}:order:7", "{acme}:order:*"),
            ("{user:1000}.following", "{user:*}.following"),
            ("{1000}:following", "{*}:following"),
            ("sess:550e8400-e29b-41d4-a716-446655440000", "sess:*"),
            ("sess:deadbeef-e29b:data", "sess:*:data"),
            ("sess:Zk3qPwxLmnTyrb:data", "sess:*:data"),
            ("/api/users/17/posts", "/api/users/*/posts"),
            ("wp_options_12", "wp_options_*"),
            ("session_abc", "session_*"),
            ("key7", "key*"),
            ("key7000", "key*"),
            ("config", "*"),
            ("", "*"),
            ("bin:\0\x01:x", "bin:*:x"),
            ("a:b:c:d:e:f:g:h:i:j", "a:b:c:d:e:f:g:h:**"),
        ] {
            let mut pattern = Vec::new();
            fold(key.as_bytes(), &mut pattern);
            assert_eq!(str::from_utf8(&pattern), Ok(expected), "{key}");
        }
    }

    #[test]
    fn every_pattern_widens_to_the_widest() {
        for _ in 0..2000 {
            let key: Vec<u8> = (0..fastrand::usize(..300)).map(|_| b"ax1:_*{}."[fastrand::usize(..9)]).collect();
            let mut pattern = Vec::new();
            fold(&key, &mut pattern);
            let widest = (0..=LONGEST).fold(pattern, |pattern, _| widen(&pattern));
            assert_eq!(widest, REST);
        }
    }
}
