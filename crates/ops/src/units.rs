//! Sizes, rates and shares as people write and read them.

use alloc::{format, string::String};

use shardroute_core::{Error, ErrorKind, Result, text::quote};

/// Bytes, from `1500`, `40GB` or `1.5 GiB`. A kB is 1,000 bytes, and a KiB 1,024.
///
/// ```
/// assert_eq!(shardroute::units::parse_bytes("1.5 GB").unwrap(), 1_500_000_000);
/// assert_eq!(shardroute::units::parse_bytes("2kib").unwrap(), 2048);
/// assert!(shardroute::units::parse_bytes("1,5GB").is_err());
/// ```
pub fn parse_bytes(text: &str) -> Result<u64> {
    let (number, unit) = split(text);
    let scale = scale(unit.strip_suffix(['B', 'b']).unwrap_or(unit));
    let bytes = number.zip(scale).map(|(number, scale)| number * scale).filter(|&bytes| bytes < u64::MAX as f64);
    bytes.map(|bytes| libm::round(bytes) as u64).ok_or_else(|| refuse(text, "a size such as 500MB or 40GiB"))
}

/// Bytes a second, from `1Gbit`, `500 Mbit/s`, `100Mbps` or `100MB/s`. `unlimited` and `0` give `None`.
///
/// ```
/// assert_eq!(shardroute::units::parse_bandwidth("1Gbit/s").unwrap(), Some(125_000_000));
/// assert_eq!(shardroute::units::parse_bandwidth("20MB/s").unwrap(), Some(20_000_000));
/// assert!(shardroute::units::parse_bandwidth("100M").is_err(), "bits or bytes?");
/// assert!(shardroute::units::parse_bandwidth("0,5Gbit/s").is_err(), "a decimal comma is not unlimited");
/// ```
pub fn parse_bandwidth(text: &str) -> Result<Option<u64>> {
    let (number, unit) = split(text);
    if (number, unit) == (Some(0.0), "") || text.trim().eq_ignore_ascii_case("unlimited") {
        return Ok(None);
    }
    let unit = unit.strip_suffix("/s").unwrap_or(unit);
    let units = [("bits", 0.125), ("bit", 0.125), ("bps", 0.125), ("Bps", 1.0), ("b", 0.125), ("B", 1.0)];
    let scale = units.iter().find_map(|(name, bytes)| Some(scale(unit.strip_suffix(name)?)? * bytes));
    match number.zip(scale).map(|(number, scale)| number * scale) {
        Some(0.0) => Ok(None),
        Some(rate @ 1.0..) => Ok(Some(rate as u64)),
        _ => Err(refuse(text, "a rate such as 1Gbit/s or 100MB/s, or unlimited")),
    }
}

/// A number, such as requests a second, from `0.5`, `120000`, `120k` or `1.5M`.
///
/// ```
/// assert_eq!(shardroute::units::parse_number("1.1k").unwrap(), 1100.0);
/// assert!(shardroute::units::parse_number("-1").is_err());
/// ```
pub fn parse_number(text: &str) -> Result<f64> {
    // As an exponent, since 1.1 * 1000.0 is not 1100.
    let units = [(['k', 'K'], "e3"), (['m', 'M'], "e6")];
    let scaled = units.iter().find_map(|(unit, power)| Some(format!("{}{power}", text.trim().strip_suffix(unit)?)));
    let number = scaled.as_deref().unwrap_or(text.trim()).parse().ok();
    number
        .filter(|number| (0.0..=f64::MAX).contains(number))
        .ok_or_else(|| refuse(text, "a number such as 120000 or 120k"))
}

/// The same, for a whole number.
pub fn parse_count(text: &str) -> Result<u64> {
    let whole = parse_number(text).ok().filter(|&number| number as u64 as f64 == number);
    whole.map(|number| number as u64).ok_or_else(|| refuse(text, "a whole number such as 120000 or 120k"))
}

/// A share from 0 to 1, from `25%` or `0.25`.
///
/// ```
/// assert_eq!(shardroute::units::parse_share("25%").unwrap(), 0.25);
/// assert!(shardroute::units::parse_share("25").is_err());
/// ```
pub fn parse_share(text: &str) -> Result<f64> {
    let share = match split(text) {
        (number, "") => number,
        (number, "%") => number.map(|percent| percent / 100.0),
        _ => None,
    };
    share.filter(|&share| share <= 1.0).ok_or_else(|| refuse(text, "a share such as 25% or 0.25"))
}

/// The same, as a whole percentage, rounded up.
pub fn parse_percent(text: &str) -> Result<u64> {
    parse_limit(text).map(|share| libm::ceil(share * 100.0 - 1e-9) as u64)
}

/// A share that is a limit. A bare `1` is refused: whoever means 1% would get a limit that nothing exceeds.
///
/// ```
/// assert_eq!(shardroute::units::parse_limit("100%").unwrap(), 1.0);
/// assert!(shardroute::units::parse_limit("1").is_err());
/// ```
pub fn parse_limit(text: &str) -> Result<f64> {
    match split(text) {
        (Some(1.0), "") => Err(refuse(text, "1% or 100%, since it could mean either")),
        _ => parse_share(text),
    }
}

/// A size to three figures, such as `1.50 GB`.
pub fn bytes(bytes: u64) -> String {
    let mut amount = bytes as f64;
    for unit in ["B", "kB", "MB", "GB", "TB"] {
        if amount < 999.5 {
            let decimals = if unit == "B" { 0 } else { usize::from(amount < 9.995) + usize::from(amount < 99.95) };
            return format!("{amount:.decimals$} {unit}");
        }
        amount /= 1000.0;
    }
    format!("{amount:.2} PB")
}

/// A length of time in its two largest units, such as `3 min 20 s`.
pub fn duration(seconds: f64) -> String {
    match libm::round(seconds) as u64 {
        ..10 => format!("{seconds:.1} s"),
        whole @ ..60 => format!("{whole} s"),
        whole @ ..3600 => format!("{} min {} s", whole / 60, whole % 60),
        whole => format!("{} h {} min", whole / 3600, whole / 60 % 60),
    }
}

fn split(text: &str) -> (Option<f64>, &str) {
    let text = text.trim();
    let (number, unit) = text.split_at(text.find(|c: char| !c.is_ascii_digit() && c != '.').unwrap_or(text.len()));
    (number.parse().ok(), unit.trim_start())
}

fn scale(prefix: &str) -> Option<f64> {
    let (letter, base) =
        prefix.strip_suffix(['i', 'I']).filter(|rest| !rest.is_empty()).map_or((prefix, 1000u64), |rest| (rest, 1024));
    let power = ["", "k", "m", "g", "t", "p"].iter().position(|known| known.eq_ignore_ascii_case(letter))?;
    Some(base.pow(power as u32) as f64)
}

fn refuse(text: &str, expected: &str) -> Error {
    ErrorKind::InvalidArgument.error(format!("got {}, expected {expected}", quote(text)))
}
