//! Failures, as JavaScript sees them.

use alloc::string::{String, ToString};

use wasm_bindgen::prelude::*;

#[wasm_bindgen(raw_module = "./errors.js")]
extern "C" {
    /// The package's error class.
    pub type ShardrouteError;

    #[wasm_bindgen(constructor)]
    fn new(code: &str, message: &str) -> ShardrouteError;
}

pub type Result<T> = core::result::Result<T, ShardrouteError>;

impl From<shardroute::Error> for ShardrouteError {
    fn from(error: shardroute::Error) -> Self {
        Self::new(error.kind().code(), &error.spell_options(camel_case).to_string())
    }
}

pub fn camel_case(field: &str) -> String {
    let mut words = field.split('_');
    let mut name = String::from(words.next().unwrap_or_default());
    for word in words {
        let mut letters = word.chars();
        name.extend(letters.next().map(|first| first.to_ascii_uppercase()));
        name.extend(letters);
    }
    name
}
