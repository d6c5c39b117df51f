//! The library names an option by its field. Here it is spelled as a flag.

use shardroute::Error;
use shardroute_core::spell_note;

pub fn in_error(error: Error) -> Error {
    error.spell_options(flag)
}

pub fn in_note(note: &str) -> String {
    spell_note(note, flag)
}

pub fn in_notes(notes: &mut [String]) {
    for note in notes {
        *note = in_note(note);
    }
}

fn flag(option: &str) -> String {
    match option {
        "weights" => "--weight".into(),
        _ => format!("--{}", option.replace('_', "-").replace('=', " ")),
    }
}
