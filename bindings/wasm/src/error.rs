//! Failures, as JavaScript sees them.

use alloc::string::ToString;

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
        Self::new(error.kind().code(), &error.to_string())
    }
}
