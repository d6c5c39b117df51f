//! Workload files as people save them, pushed in chunks of every size.

use shardroute::{
    Error, Identifier, limits,
    workload::{Entry, Measures},
};
use shardroute_formats::{
    read_observed,
    workload::{CHUNK, Format, KeyList, Options, Reader, Summary},
};

/// A key, its bytes and its requests.
type Row = (Vec<u8>, u64, u64);

fn read_in_steps(file: &[u8], options: Options, step: usize) -> Result<(Vec<Row>, Summary), Error> {
    let (mut reader, mut rows) = (Reader::new(options), Vec::new());
    let mut each = |entries: &[Entry<'_>], _| {
        rows.extend(entries.iter().map(|entry| (entry.key.to_vec(), entry.bytes, entry.requests)));
        Ok::<_, Error>(())
    };
    file.chunks(step).try_for_each(|chunk| reader.push(chunk, &mut each))?;
    let summary = reader.finish(each)?;
    Ok((rows, summary))
}

#[track_caller]
fn read(file: impl AsRef<[u8]>, format: Option<Format>) -> Result<(Vec<Row>, Summary), String> {
    let options = Options { format, ..Options::default() };
    let [whole, others @ ..] =
        [CHUNK, 1, 7].map(|step| read_in_steps(file.as_ref(), options, step).map_err(|error| error.to_string()));
    others.iter().for_each(|other| assert_eq!(*other, whole));
    whole
}

fn rows(rows: &[(&str, u64, u64)]) -> Vec<Row> {
    rows.iter().map(|&(key, bytes, requests)| (key.into(), bytes, requests)).collect()
}

#[test]
fn tables_read_alike_however_they_are_saved() {
    for file in [
        "key,bytes,requests\n\"a,1\",1200,3\né b,0,4000000\n",
        "\u{FEFF}Requests;KEY;Bytes\r\n3;a,1;1 200\r\n;;\r\n\r\n4.000.000;é b;\r\n",
        "sep=,\n,,\n\"key\",\"bytes\",\"requests\",,\n\"a,1\",1200.0,3,,\né b,0,\"4,000,000\",,",
        "bytes\tkey\trequests \r1200\ta,1\t 3 \r0\té b\t4e+06\r",
        ",key,bytes,requests\n0,\"a,1\",\"1,200.00\",3\n1,é b,0,4000000\n",
        "key_hex,bytes,requests\n612c31,1200,3\nc3a92062,0,4000000\n",
    ] {
        assert_eq!(read(file, None).unwrap().0, rows(&[("a,1", 1200, 3), ("é b", 0, 4_000_000)]), "{file:?}");
    }
}

#[test]
fn quoted_keys_may_hold_line_ends_and_other_columns_are_reported() {
    let (found, summary) = read(format!("key,ttl,bytes\n{}", "\"a\n\"\"b\",5,7\n".repeat(20)), None).unwrap();
    assert_eq!(found, rows(&[("a\n\"b", 7, 0); 20]));
    assert_eq!(summary.measures, Measures { bytes: true, ..Measures::KEYS });
    assert!(summary.notes[0].contains("\"ttl\""));
}

#[test]
fn a_file_that_could_be_read_two_ways_is_refused() {
    for (file, says) in [
        ("key\na\nb\n", "line 1: \"key\" could be a key, or a header"),
        ("a,1,2\nb,3,4\n", "no `key` column"),
        ("name,bytes\na,1\n", "expected a header that names `key`"),
        ("key bytes\na 1\n", "separate the columns"),
        ("Report\n\nkey,bytes\na,1\n", "line 3: \"key,bytes\" could be a key, or a header below a title"),
        ("key,bytes\na,1\nb,\"1,234\"\n", "line 3: bytes: got \"1,234\", in which the mark could"),
        ("key;requests\r\na;1\r\nb;1.000\r\n", "line 3: requests: got \"1.000\", in which the mark could"),
        ("key,bytes\na,1,234\n", "line 2: got 3 cells, expected 2"),
        ("key,bytes,requests\na,1\n", "line 2: got 2 cells, expected 3"),
        ("key,bytes\na,-1\n", "expected a whole number"),
        ("key,bytes\na,1.5\n", "expected a whole number"),
        ("key,bytes\na,99999999999999999999\n", "expected a whole number"),
        ("bytes,key\n1,a\n2,\"b\n3,c\n", "line 3: a quote is opened"),
        ("key,Key,bytes\na,b,1\n", "columns 1 and 2"),
        ("key,request\na,1\n", "meant for `requests`"),
        ("bytes, key\n1, a\n", "padding"),
        ("key,bytes\na,1\nb,2\nTotal,3\n", "line 4: key: got \"Total\""),
        ("key,bytes\n,1\n", "expected a key"),
        ("key,bytes\n\n", "got no keys"),
        ("", "got no keys"),
    ] {
        let error = read(file, None).unwrap_err();
        assert!(error.contains(says), "{file:?}: {error}");
    }
    assert!(read(b"key,bytes\ncaf\xe9,1\n", None).unwrap_err().contains("not UTF-8"));
}

#[test]
fn blanks_around_a_key_are_kept_and_pointed_out() {
    for file in ["a\nb \n", "key,bytes\na,0\nb ,0\n"] {
        let (found, summary) = read(file, None).unwrap();
        assert_eq!(found, rows(&[("a", 0, 0), ("b ", 0, 0)]));
        assert!(summary.notes[0].contains("\"b \""));
    }
}

#[test]
fn naming_the_format_settles_it() {
    assert_eq!(read("key\na\n", Some(Format::Keys)).unwrap().0, rows(&[("key", 0, 0), ("a", 0, 0)]));
    assert_eq!(read("key\na\n", Some(Format::Csv)).unwrap().0, rows(&[("a", 0, 0)]));
    assert_eq!(read("Report\nkey,bytes\na,1\n", Some(Format::Csv)).unwrap().0, rows(&[("a", 1, 0)]));
}

#[test]
fn utf16_is_refused_in_every_format() {
    for text in ["key,bytes\r\na,1\r\n", "\u{FEFF}key\tbytes\na\t1", "a\nb\n", "OK\n1.5 [0 lua] \"get\" \"a\"\n"] {
        for to_bytes in [u16::to_le_bytes, u16::to_be_bytes] {
            let file: Vec<_> = text.encode_utf16().flat_map(to_bytes).collect();
            for format in [None, Some(Format::Keys), Some(Format::Csv), Some(Format::Monitor)] {
                assert!(read(&file, format).unwrap_err().contains("UTF-16"), "{text:?}");
            }
        }
    }
}

#[test]
fn a_log_gives_each_key_of_each_command() {
    let log = r#"OK
1.5 [0 10.0.0.1:5] "MSET" "a" "] \"x" "b\"\\\n\xc3\xa9" "2"
1.5 [0 [::1]:5] "eval" "return 1" "1" "c" "d"
+1.5 [0 lua] "get" "c"
1.5 [3 unix:/run/r.sock] "ping"
1.5 [0 10.0.0.1:5] "my.get" "e"
1.5 [0 10.0.0.1:5] "set" "f" "secr"#;
    let (found, summary) = read(log, None).unwrap();
    assert_eq!(found, rows(&[("a", 0, 1), ("b\"\\\né", 0, 1), ("c", 0, 1), ("c", 0, 1)]));
    assert_eq!(read(log.replace('\n', "\r\n"), None).unwrap().0, found);
    let notes = summary.notes.concat();
    assert!(["\"MY.GET\" (1)", "no key: 1", "scripts: 1", "Line 7 is cut"].iter().all(|part| notes.contains(part)));
    let error = read(format!("{log}\n"), None).unwrap_err();
    assert!(error.starts_with("line 7") && !error.contains("secr"), "{error}");
}

fn read_keys<'a>(chunks: impl IntoIterator<Item = &'a [u8]>, max: usize) -> Result<Vec<Vec<u8>>, Error> {
    let (mut keys, mut limit) = (Vec::new(), limits::KEY);
    limit.max = max;
    let mut list = KeyList::new(false, limit);
    let mut each = |batch: &[&[u8]]| {
        keys.extend(batch.iter().map(|key| key.to_vec()));
        Ok::<_, Error>(())
    };
    chunks.into_iter().try_for_each(|chunk| list.push(chunk, &mut each))?;
    list.finish(each)?;
    Ok(keys)
}

#[test]
fn keys_are_the_same_wherever_chunks_end() {
    let text = "\u{FEFF}a\r\n\r\n b \n\n\u{FEFF}c\0d\r\nlast".as_bytes();
    for step in 1..=text.len() {
        assert_eq!(read_keys(text.chunks(step), 100).unwrap(), ["a", " b ", "c\0d", "last"].map(Vec::from));
    }
}

#[test]
fn a_key_may_be_as_long_as_the_limit_and_no_longer() {
    let is_over = |error: Error| error.to_string().starts_with("line 2: more than the limit");
    for max in [10, CHUNK - 5, CHUNK, 3 * CHUNK] {
        let key = "k".repeat(max);
        for (mark, end) in [("", ""), ("", "\n"), ("\u{FEFF}", "\r\n")] {
            assert_eq!(read_keys([format!("a\n{mark}{key}{end}").as_bytes()], max).unwrap()[1], key.as_bytes());
            assert!(is_over(read_keys([format!("a\n{mark}{key}k{end}").as_bytes()], max).unwrap_err()));
        }
        let endless = [&b"a\n"[..]].into_iter().chain(std::iter::repeat(key.as_bytes()));
        assert!(is_over(read_keys(endless, max).unwrap_err()));
    }
}

#[test]
fn a_log_with_other_line_ends_and_a_table_that_turns_to_utf16_name_the_cause() {
    let command = "1.5 [0 lua] \"get\" \"a\"\r";
    assert!(read(format!("OK\r{command}{command}"), None).unwrap_err().contains("LF or CRLF"));
    let appended = format!("key,ttl\n{}b\0,\0x\0\n\0", "a,1\n".repeat(20));
    assert!(read(appended, None).unwrap_err().contains("UTF-16"));
}

#[test]
fn a_header_is_not_an_observation() {
    for header in ["key\taddr", "KEY\tServer", "# Key\tAddress", "# seen on Monday\n\n#key\taddr"] {
        // As a key, it would not be hex.
        read_observed(format!("{header}\n61\th:1\n").as_bytes(), true, &mut Identifier::default()).unwrap();
    }
}

#[test]
fn observations_with_quotes_or_a_third_column_are_refused() {
    let read = |text: &str| read_observed(text.as_bytes(), false, &mut Identifier::default());
    assert!(read("a\th:1\t5\nb\th:2\t7\n").unwrap_err().message().contains("three or more columns"));
    assert!(read("\"a\"\t\"h:1\"\n").unwrap_err().message().contains("quotes"));
    read("a\tkey with a tab\th:1\nb\th:2\n").unwrap();
}
