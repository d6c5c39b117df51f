//! Progress through long input.
