//! What a Rust or C program would use in our place.

use std::ffi::{CStr, CString, c_char, c_int, c_void};

use anyhow::{Context, Result, ensure};
use libloading::Library;

pub const CRC16: &str = "crc16 0.4.0";
pub const CRC: &str = "crc 3.4.0";
pub const CRC_FAST: &str = "crc-fast 1.10.0";

/// Redis's tag rule, on a given search for a byte.
#[inline(always)]
fn hash_tag(key: &[u8], find: impl Fn(u8, &[u8]) -> Option<usize>) -> &[u8] {
    let tag = || {
        let rest = &key[find(b'{', key)? + 1..];
        Some(&rest[..find(b'}', rest)?])
    };
    tag().filter(|tag| !tag.is_empty()).unwrap_or(key)
}

/// With a plain scan for the tag, as redis-rs does it.
#[inline]
pub fn slot_by_crc16(key: &[u8]) -> u16 {
    let tag = hash_tag(key, |wanted, bytes| bytes.iter().position(|&byte| byte == wanted));
    crc16::State::<crc16::XMODEM>::calculate(tag) % 16384
}

/// With the crate's widest tables.
#[inline]
pub fn slot_by_crc(key: &[u8]) -> u16 {
    static XMODEM: crc::Crc<u16, crc::Table<16>> = crc::Crc::<u16, crc::Table<16>>::new(&crc::CRC_16_XMODEM);
    XMODEM.checksum(hash_tag(key, memchr::memchr)) % 16384
}

#[inline]
pub fn slot_by_crc_fast(key: &[u8]) -> u16 {
    crc_fast::checksum(crc_fast::CrcAlgorithm::Crc16Xmodem, hash_tag(key, memchr::memchr)) as u16 % 16384
}

/// libmemcached's weighted ketama. It opens no connection to say where a key goes.
pub struct Libmemcached {
    pub name: String,
    client: *mut c_void,
    generate_hash: unsafe extern "C" fn(*const c_void, *const u8, usize) -> u32,
    _library: Library,
}

impl Libmemcached {
    const BEHAVIOR_KETAMA_WEIGHTED: c_int = 16;

    pub fn new(hosts: &[String], port: u16) -> Result<Self> {
        // SAFETY: the types are those of libmemcached-1.0/memcached.h, and the library outlives the pointers.
        unsafe {
            let library = Library::new("libmemcached.so.11").context("loading libmemcached")?;
            let version = *library.get::<unsafe extern "C" fn() -> *const c_char>(b"memcached_lib_version")?;
            let create = *library.get::<unsafe extern "C" fn(*mut c_void) -> *mut c_void>(b"memcached_create")?;
            let set =
                *library.get::<unsafe extern "C" fn(*mut c_void, c_int, u64) -> c_int>(b"memcached_behavior_set")?;
            let add = *library
                .get::<unsafe extern "C" fn(*mut c_void, *const c_char, u16) -> c_int>(b"memcached_server_add")?;

            let client = create(std::ptr::null_mut());
            ensure!(!client.is_null(), "libmemcached made no client");
            ensure!(set(client, Self::BEHAVIOR_KETAMA_WEIGHTED, 1) == 0, "libmemcached refused weighted ketama");
            for host in hosts {
                ensure!(add(client, CString::new(&**host)?.as_ptr(), port) == 0, "libmemcached refused {host}");
            }
            Ok(Self {
                name: format!("libmemcached {}", CStr::from_ptr(version()).to_string_lossy()),
                client,
                generate_hash: *library.get(b"memcached_generate_hash")?,
                _library: library,
            })
        }
    }

    #[inline]
    pub fn route(&self, key: &[u8]) -> i32 {
        // SAFETY: the client is never freed, and the pointer and length are a slice's.
        unsafe { (self.generate_hash)(self.client, key.as_ptr(), key.len()) as i32 }
    }
}
