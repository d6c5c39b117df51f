//! The hash functions.

pub mod crc16;
pub mod crc32;
pub mod md5;
