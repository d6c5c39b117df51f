//! What a Rust or C program would use in our place.

use std::ffi::{CStr, CString, c_char, c_int, c_void};
use std::net::{IpAddr, Ipv4Addr, SocketAddr};

use anyhow::{Context, Result, ensure};
use libloading::Library;
use pingora_ketama::{Bucket, Continuum};

use crate::contest::Peer;

pub const PINGORA: &str = "pingora-ketama 0.9.1";
pub const PORT: u16 = 11211;

/// Only a label: nothing connects to it. All are as long, so they sort as their indexes do.
fn socket_addr(index: usize) -> SocketAddr {
    (Ipv4Addr::new(10, 0, 100 + (index / 100) as u8, 100 + (index % 100) as u8), PORT).into()
}

#[inline]
pub fn index_of(addr: SocketAddr) -> i32 {
    let IpAddr::V4(ip) = addr.ip() else { return -1 };
    100 * i32::from(ip.octets()[2] - 100) + i32::from(ip.octets()[3] - 100)
}

pub fn hosts(nodes: usize) -> Vec<String> {
    (0..nodes).map(|index| socket_addr(index).ip().to_string()).collect()
}

pub fn addrs(nodes: usize) -> Vec<String> {
    (0..nodes).map(|index| socket_addr(index).to_string()).collect()
}

pub fn continuum(nodes: usize) -> Continuum {
    Continuum::new(&(0..nodes).map(|index| Bucket::new(socket_addr(index), 1)).collect::<Vec<_>>())
}

pub fn slots() -> [Peer<u16>; 3] {
    [
        Peer::new("crc16 0.4.0", slot_by_crc16),
        Peer::new("crc 3.4.0", slot_by_crc),
        Peer::new("crc-fast 1.10.0", slot_by_crc_fast),
    ]
}

#[inline]
pub fn tag(key: &[u8]) -> &[u8] {
    hash_tag(key, memchr::memchr)
}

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
fn slot_by_crc16(key: &[u8]) -> u16 {
    let tag = hash_tag(key, |wanted, bytes| bytes.iter().position(|&byte| byte == wanted));
    crc16::State::<crc16::XMODEM>::calculate(tag) % 16384
}

/// With the crate's widest tables.
#[inline]
pub fn slot_by_crc(key: &[u8]) -> u16 {
    static XMODEM: crc::Crc<u16, crc::Table<16>> = crc::Crc::<u16, crc::Table<16>>::new(&crc::CRC_16_XMODEM);
    XMODEM.checksum(tag(key)) % 16384
}

#[inline]
fn slot_by_crc_fast(key: &[u8]) -> u16 {
    crc_fast::checksum(crc_fast::CrcAlgorithm::Crc16Xmodem, tag(key)) as u16 % 16384
}

/// A setting of libmemcached's and its value, numbered as in its headers.
#[derive(Clone, Copy)]
pub struct Behavior(c_int, u64);

impl Behavior {
    pub const KETAMA: Self = Self(3, 1);
    pub const KETAMA_WEIGHTED: Self = Self(16, 1);
    pub const SPY: Self = Self(9, 4);
    pub const HASHES: [(&str, Self); 7] = [
        ("default", Self(2, 0)),
        ("md5", Self(2, 1)),
        ("crc", Self(2, 2)),
        ("fnv1a_32", Self(2, 6)),
        ("murmur", Self(2, 8)),
        ("jenkins", Self(2, 9)),
        ("murmur3", Self(2, 10)),
    ];
}

/// It opens no connection to say where a key goes.
pub fn libmemcached(nodes: usize, behaviors: &[Behavior]) -> Result<Peer<i32>> {
    type Client = *mut c_void;
    // SAFETY: the types are those of libmemcached-1.0/memcached.h. Neither the library nor the client is ever freed,
    // and a key's pointer and length are a slice's.
    unsafe {
        let library = Box::leak(Box::new(Library::new("libmemcached.so.11").context("loading libmemcached")?));
        let version: unsafe extern "C" fn() -> *const c_char = *library.get(b"memcached_lib_version")?;
        let create: unsafe extern "C" fn(Client) -> Client = *library.get(b"memcached_create")?;
        let set: unsafe extern "C" fn(Client, c_int, u64) -> c_int = *library.get(b"memcached_behavior_set")?;
        let add: unsafe extern "C" fn(Client, *const c_char, u16) -> c_int = *library.get(b"memcached_server_add")?;
        let route: unsafe extern "C" fn(Client, *const u8, usize) -> u32 = *library.get(b"memcached_generate_hash")?;

        let client = create(std::ptr::null_mut());
        ensure!(!client.is_null(), "libmemcached made no client");
        for &Behavior(setting, value) in behaviors {
            ensure!(set(client, setting, value) == 0, "libmemcached refused {value} for behavior {setting}");
        }
        for host in hosts(nodes) {
            ensure!(add(client, CString::new(&*host)?.as_ptr(), PORT) == 0, "libmemcached refused {host}");
        }
        let name = format!("libmemcached {}", CStr::from_ptr(version()).to_string_lossy());
        Ok(Peer::new(name, move |key| route(client, key.as_ptr(), key.len()) as i32))
    }
}
