//! Seeded properties of the readers: what is written reads back, and damaged input never panics.

use std::fs;

use fastrand::Rng;
use serde_json::{Value, json};
use shardroute::cluster::{View, parse_redirect};
use shardroute_formats::{cluster::read_view, resp};

fn random_text(rng: &mut Rng) -> String {
    (0..rng.usize(..6)).map(|_| rng.choice(["a", "1) ", " => ", "\"", "\\", "\r\n", "é", " "]).unwrap()).collect()
}

fn random_value(rng: &mut Rng, depth: u32) -> Value {
    let length = if rng.u8(..4) == 0 { 11 } else { rng.usize(..3) };
    match rng.u8(..if depth == 0 { 4 } else { 8 }) {
        0 => Value::Null,
        1 => rng.i64(..).into(),
        2 => rng.bool().into(),
        3 => random_text(rng).into(),
        4 => (0..length).map(|_| (random_text(rng), random_value(rng, depth - 1))).collect(),
        _ => (0..length).map(|_| random_value(rng, depth - 1)).collect(),
    }
}

fn wire(value: &Value) -> String {
    match value {
        Value::Null => "_\r\n".into(),
        Value::Bool(flag) => format!("#{}\r\n", if *flag { 't' } else { 'f' }),
        Value::Number(number) => format!(":{number}\r\n"),
        Value::String(text) => format!("${}\r\n{text}\r\n", text.len()),
        Value::Array(items) => items.iter().fold(format!("*{}\r\n", items.len()), |all, item| all + &wire(item)),
        Value::Object(map) => {
            map.iter().fold(format!("%{}\r\n", map.len()), |all, (key, value)| all + &wire(&json!(key)) + &wire(value))
        }
    }
}

/// As Redis 7.0's redis-cli prints it.
fn terminal(value: &Value, indent: usize) -> String {
    let items: Vec<_> = match value {
        Value::Null => return "(nil)\n".into(),
        Value::Bool(flag) => return format!("({flag})\n"),
        Value::Number(number) => return format!("(integer) {number}\n"),
        Value::String(text) => return format!("\"{}\"\n", text.as_bytes().escape_ascii()),
        Value::Array(items) if items.is_empty() => return "(empty array)\n".into(),
        Value::Object(map) if map.is_empty() => return "(empty hash)\n".into(),
        Value::Array(items) => items.iter().map(|item| (") ".into(), item)).collect(),
        Value::Object(map) => {
            map.iter().map(|(k, v)| (format!("# {} => ", terminal(&json!(k), 0).trim()), v)).collect()
        }
    };
    let width = items.len().to_string().len();
    let line = |(number, (label, item))| {
        let padded = if number == 1 { width } else { indent + width };
        format!("{number:padded$}{label}{}", terminal(item, indent + width + 2))
    };
    (1..).zip(items).map(line).collect()
}

/// As redis-cli writes it to a pipe.
fn piped(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        Value::Array(items) => items.iter().map(piped).collect::<Vec<_>>().join("\n"),
        Value::Object(map) => map.iter().map(|(k, v)| format!("{k} {}", piped(v))).collect::<Vec<_>>().join("\n"),
        other => other.to_string(),
    }
}

#[test]
fn any_value_reads_back_from_bytes_and_from_a_terminal() {
    let mut rng = Rng::with_seed(1);
    for _ in 0..1000 {
        let value = random_value(&mut rng, 3);
        let (bytes, shown) = (wire(&value).into_bytes(), terminal(&value, 0));
        assert_eq!(resp::parse(&bytes).unwrap(), value);
        assert_eq!(resp::parse_prefix(&bytes[..rng.usize(..bytes.len())]).unwrap(), None);
        assert_eq!(resp::parse_terminal(&shown).expect(&shown), value);
    }
}

#[test]
fn any_slot_table_reads_the_same_in_every_form() {
    let mut rng = Rng::with_seed(2);
    for _ in 0..300 {
        let resp3 = rng.bool();
        let mut node = |number: u16| {
            let endpoint = rng.choice([json!("::1"), json!("ip"), json!("7"), json!("?"), json!(""), Value::Null]);
            let value = rng.choice(["10.0.0.1", "hostname", "7"]).unwrap();
            let metadata = match rng.choice(["", "ip", "hostname"]).unwrap() {
                "" => json!([]),
                name if resp3 => json!({name: value}),
                name => json!([name, value]),
            };
            json!([endpoint, 7000 + number, format!("{number:040}"), metadata])
        };
        let entry = |n: u16| {
            [json!(n * 9), json!(n * 9 + n % 4)].into_iter().chain((0..=n % 3).map(|i| node(n * 3 + i))).collect()
        };
        let reply: Value = (0..12).map(entry).collect::<Vec<Value>>().into();
        let expected = read_view(reply.to_string().as_bytes()).unwrap();
        assert_eq!(expected.masters().count(), 12);
        for text in [wire(&reply), terminal(&reply, 0), piped(&reply)] {
            assert_eq!(read_view(text.as_bytes()).expect(&text), expected, "{text}");
        }
    }
}

#[test]
fn a_damaged_recording_is_an_error_or_a_sound_view() {
    let folder = fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/../../tests/samples/cluster")).unwrap();
    for path in folder.map(|entry| entry.unwrap().path()) {
        let clean = fs::read(path).unwrap();
        let mut rng = Rng::with_seed(clean.len() as u64);
        for _ in 0..100 {
            let mut bytes = clean.clone();
            let (at, from) = (rng.usize(..bytes.len()), rng.usize(..bytes.len()));
            let patch = if rng.bool() {
                random_text(&mut rng).into_bytes()
            } else {
                clean[from..].iter().copied().take(50).collect()
            };
            bytes.splice(at..(at + rng.usize(..50)).min(clean.len()), patch);
            parse_redirect(&bytes[at..], None);
            if let Ok(view) = read_view(&bytes)
                && let Ok(router) = view.router(None)
            {
                assert_eq!(router.unowned_slots(), view.unowned().ranges());
                assert_eq!(View::merge([&view, &view]).unwrap().unowned(), view.unowned());
            }
        }
    }
}
