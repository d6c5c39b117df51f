//! The drawings. Shapes are SVG, which stretches, and words are HTML, which stays readable at any width.

mod band;
pub mod charts;
pub mod flows;
pub mod map;
mod pins;
mod ranges;
