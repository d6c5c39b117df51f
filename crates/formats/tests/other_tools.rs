//! What other programs print, given as a workload, a key file or observations.

use shardroute::{Error, Identifier, Router, limits, workload::Entry};
use shardroute_formats::{
    read_observed,
    workload::{self, Format, KeyList, Options},
};

fn sample(name: &str) -> Vec<u8> {
    std::fs::read(format!("{}/../../tests/samples/{name}", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

/// Each key with its bytes, and the notes.
fn read_as(file: impl AsRef<[u8]>, format: Option<Format>) -> Result<(Vec<(String, u64)>, String), String> {
    let mut rows = Vec::new();
    let each = |entries: &[Entry<'_>], _| {
        rows.extend(entries.iter().map(|entry| (String::from_utf8_lossy(entry.key).into(), entry.bytes)));
        Ok::<_, Error>(())
    };
    let summary = workload::read(file.as_ref(), Options { format, ..Options::default() }, each);
    summary.map(|summary| (rows, summary.notes.concat())).map_err(|error| error.to_string())
}

#[track_caller]
fn reads(file: impl AsRef<[u8]>, expected: &[(&str, u64)]) -> String {
    let (rows, notes) = read_as(file, None).unwrap();
    assert_eq!(rows, expected.iter().map(|&(key, bytes)| (key.to_owned(), bytes)).collect::<Vec<_>>());
    notes
}

#[track_caller]
fn refused(file: impl AsRef<[u8]>, says: &str) {
    let error = read_as(file, None).unwrap_err();
    assert!(error.contains(says), "{error}");
}

/// How many keys a key file has, which must not depend on where its chunks end.
fn count_keys(file: impl AsRef<[u8]>) -> Result<usize, String> {
    let [whole, bytewise] = [usize::MAX, 1].map(|step| {
        let mut list = KeyList::new(false, limits::KEY);
        let mut count = 0;
        let mut each = |keys: &[&[u8]]| {
            count += keys.len();
            Ok::<_, Error>(())
        };
        let pushed = file.as_ref().chunks(step).try_for_each(|chunk| list.push(chunk, &mut each));
        pushed.and_then(|()| list.finish(each)).map(|()| count).map_err(|error| error.to_string())
    });
    assert_eq!(whole, bytewise);
    whole
}

#[test]
fn reports_and_binary_files_are_never_key_lists() {
    for (name, says) in [
        ("reported/bigkeys.txt", "redis-cli --bigkeys"),
        ("reported/scan-quoted.txt", "--scan --raw"),
        ("tools/appendonly.aof", "append-only file"),
        ("tools/hotkeys.txt", "--hotkeys"),
        ("tools/memkeys.txt", "--memkeys"),
        ("tools/keystats.txt", "--keystats"),
        ("tools/slot-stats.txt", "SLOT-STATS"),
        ("tools/slot-stats3.txt", "SLOT-STATS"),
        ("tools/slot-stats-tty.txt", "numbered output"),
        ("tools/slot-stats.json", "JSON"),
        ("tools/keys.json", "JSON"),
        ("tools/keys-tty.txt", "numbered output"),
        ("tools/scan-page-tty.txt", "numbered output"),
        ("tools/info.txt", "INFO"),
        ("tools/cluster-info.txt", "INFO"),
        ("tools/client-list.txt", "CLIENT LIST"),
        ("tools/nodes.txt", "topology"),
        ("tools/check.txt", "redis-cli --cluster"),
        ("tools/cluster-info-report.txt", "redis-cli --cluster"),
        ("tools/cluster-call.txt", "redis-cli --cluster"),
        ("tools/cachedump.txt", "metadump"),
        ("tools/stats-items.txt", "metadump"),
    ] {
        for error in [read_as(sample(name), None).unwrap_err(), count_keys(sample(name)).unwrap_err()] {
            assert!(error.contains(says), "{name}: {error}");
        }
    }
    refused("NOAUTH Authentication required.\n", "an error in place of a reply");
    refused("Warning: Using a password with '-a' may not be safe.\nuser:1\n", "a notice");
}

#[test]
fn a_workload_with_the_shape_of_a_report_is_refused_unless_its_format_is_named() {
    let samples = ["tools/slowlog.txt", "tools/memory-stats.txt", "tools/scan-page.txt", "twemproxy/web-shop.yml"];
    let others = ["     12 user:1\n      7 user:2\n", "user:1 900\nuser:2 100\n", "{\"key\":\"a\"}\n"];
    for file in samples.map(sample).into_iter().chain(others.map(Vec::from)) {
        refused(&file, "`load_format=keys`");
        assert!(!read_as(&file, Some(Format::Keys)).unwrap().0.is_empty());
    }
    refused(sample("tools/keys.csv"), "`load_format=keys`");
}

#[test]
fn a_workload_is_not_a_key_file() {
    for name in ["keys/monitor.txt", "keys/table.csv", "tools/metadump.txt", "reported/rdbtools.csv"] {
        assert!(count_keys(sample(name)).unwrap_err().contains("`load`"), "{name}");
    }
}

#[test]
fn odd_keys_are_still_keys() {
    assert_eq!(read_as("1001\n1002\n1003\ncounter\n", None).unwrap().0.len(), 4);
    for file in ["\"a\"\n\n\"b\"\nc\n", "REDIS0011\nb\nc\n", "1\n2\n3\n", "user:Ann Lee\n#1\n[a]\n"] {
        assert_eq!(count_keys(file), Ok(3), "{file:?}");
        assert_eq!(read_as(file, None).unwrap().0.len(), 3, "{file:?}");
    }
}

#[test]
fn a_log_is_read_whatever_starts_its_lines() {
    for prefix in ["     1\t", "17:", "redis-1  | ", "[pod/redis-0/redis] 2027-01-02T10:00:00.5Z "] {
        let log = format!("{prefix}OK\n{prefix}1700000000.5 [0 [::1]:5] \"get\" \"a\"\n");
        reads(&log, &[("a", 0)]);
        let summary = workload::read(log.as_bytes(), Options::default(), |_, _| Ok::<_, Error>(())).unwrap();
        assert_eq!(summary.logs[0].first.as_millis(), 1_700_000_000_500);
    }
}

#[test]
fn a_metadump_gives_keys_and_sizes() {
    assert_eq!(reads(sample("reported/metadump.txt"), &[("user:0", 66), ("user:1", 66)]), "");
    assert_eq!(reads(sample("tools/metadump.txt"), &[("user:0", 66), ("a%b", 63)]), "");
    assert!(reads("key=a exp=-1 size=5\n", &[("a", 5)]).contains("cut short"));
    refused("key=a exp=-1 size=5\nkey=b exp=-1 la=17", "line 2");
}

#[test]
fn a_dump_is_a_workload_and_never_a_key_list() {
    assert!(count_keys(sample("tools/dump.rdb")).unwrap_err().contains("an RDB file"));
    assert!(read_as(sample("tools/dump.rdb"), Some(Format::Keys)).unwrap_err().contains("an RDB file"));
}

#[test]
fn the_tables_of_rdb_tools_give_sizes() {
    for name in ["reported/rdbtools.csv", "reported/rdb-cli-units.csv"] {
        assert!(
            reads(sample(name), &[("cart:1", 900), ("cart:2", 100)]).contains("\"size_in_bytes\" is read as bytes")
        );
    }
    reads("database,key,type,size,size_readable,element_count\n0,a,string,2056,2K,0\n", &[("a", 2056)]);
    reads("key,size,bytes\na,3,70\n", &[("a", 70)]);
    let notes = reads("Key Name,Size (bytes)\na,92.4kB\nb,1.5 MiB\n", &[("a", 92_400), ("b", 1_572_864)]);
    assert!(notes.contains("rounded"));
    refused("key,bytes\na,1.234 B\n", "could group thousands");
    refused("key,bytes\na,5 items\n", "expected a size");
}

#[test]
fn a_row_that_a_comma_has_shifted_is_named() {
    refused(sample("reported/rdbtools-raw-keys.csv"), "line 3: got 9 cells, expected 8");
    refused("key,bytes,expiry\ngeo:1,2,100,\n", "line 2: got 4 cells, expected 3");
    refused("key,bytes,requests\na,1,\ngeo:1,2,100,\n", "line 3: got 4 cells, expected 3");
    refused("key,bytes,requests\ngeo:1,2,100,\na,1,\n", "line 3: got 3 cells, expected 4 as in the first row");
    reads("key,bytes\na,1,\nb,2,\n", &[("a", 1), ("b", 2)]);
}

#[test]
fn a_stray_quote_does_not_swallow_rows() {
    refused("key,bytes\n\"a,1\nb,2\nc\",3\n", "line 2: got a key whose quotes enclose whole rows");
}

#[test]
fn observations_are_read_from_any_table_with_a_header() {
    let router = Router::from_json(r#"{"scheme": "jump", "nodes": ["a:1", "b:1", "c:1"]}"#).unwrap();
    for (header, row) in [
        ("", "KEY\tHOST:1"),
        ("key,addr", "\"KEY\",HOST:1"),
        ("\u{FEFF}sep=;\r\nServer;TTL;Key\r", "HOST:1;5;KEY\r"),
        ("\"key\"\t\"seen at\"", "\"KEY\"\t\"HOST:1\""),
        ("host,port,key", "HOST,1,\"KEY\""),
    ] {
        let line =
            |key: String| row.replace("HOST", &router.route(&key).unwrap().addr[..1]).replace("KEY", &key) + "\n";
        let rows: String = (0..60).map(|number| line(format!("geo:{number},2"))).collect();
        let mut identifier = Identifier::default();
        read_observed(format!("{header}\n{rows}").as_bytes(), false, &mut identifier).unwrap();
        let found = identifier.identify(None).unwrap();
        assert_eq!(
            (found.observations, &*found.matches[0].name, found.matches[0].share),
            (60, "jump", 1.0),
            "{header}"
        );
    }
    for (text, says) in [("name\tserver\na\th:1\n", "names `key`"), ("key,addr\ngeo:1,2,h:1\n", "line 2: got 3 cells")]
    {
        let error = read_observed(text.as_bytes(), false, &mut Identifier::default()).unwrap_err().to_string();
        assert!(error.contains(says), "{error}");
    }
}

#[test]
fn pasted_output_is_refused_as_a_workload_and_as_a_key_file() {
    let texts = [
        ("127.0.0.1:6379> keys *\nuser:1\n", "a prompt"),
        ("user:1\ncache.example:6380[2]> \n", "a prompt"),
        ("ann@db:~$ redis-cli --scan\nuser:1\n", "a prompt"),
        ("1) user:1\n2) user:2\n", "numbered output"),
        ("    1) \"user:1\"\n    2) \"user:2\"\n", "numbered output"),
        ("keys\u{e9}\n    user:1\nb\nc\n", "indented"),
        ("# Replication\r\nrole:master\r\n", "INFO"),
        ("# CPU\nused_cpu_sys:1.5\n", "INFO"),
        ("cluster_state:fail\r\n", "CLUSTER INFO"),
        ("b'user:1'\nb\"it's\"\n", "Python"),
        ("[b'user:1', b'user:2']\n", "Python"),
        ("(17, [b'user:1'])\n", "Python"),
        ("bind 127.0.0.1\nport 6379\nappendonly yes\n", "redis.conf"),
        ("# Redis configuration file example.\n#\n# Note on units\n", "redis.conf"),
        ("<!DOCTYPE html>\n<html>\n", "HTML"),
        ("\"get\" \"a\"\n\"set\" \"b\" \"1\"\n", "MONITOR"),
    ];
    let samples = [("slowlog", "SLOWLOG"), ("memory-stats", "MEMORY STATS"), ("scan-page", "page of SCAN")];
    let samples = samples.map(|(name, says)| (sample(&format!("tools/{name}.txt")), says));
    for (file, says) in texts.map(|(text, says)| (Vec::from(text), says)).into_iter().chain(samples) {
        for outcome in [read_as(&file, None).map(drop), count_keys(&file).map(drop)] {
            assert!(outcome.as_ref().is_err_and(|error| error.contains(says)), "{}: {outcome:?}", file.escape_ascii());
        }
    }
    assert!(count_keys("key,size_kb\na,1\n").unwrap_err().contains("header of a table"));
}

#[test]
fn keys_with_blanks_numbers_or_control_bytes_are_read() {
    let files: [&[u8]; 11] = [
        b"\xac\xed\0\x05t\0\x06user:1\n\xac\xed\0\x05t\0\x07user:22\n",
        b"\xac\xed\0\x05t\0\x09user:1000\n\xac\xed\0\x05t\0\x09user:1001\n",
        b"user\x1f1\ncart\x1f2\n",
        b"id:\x01\xfe\x80\nid:\x02\xff\x81\n",
        b"stats:Jan 2 2027\nstats:Feb 3 2027\n",
        b"order 1\norder 2\n",
        b"q:SELECT a FROM b\nr:SELECT c FROM d LIMIT 5\n",
        b"search:red shoes for men\nsearch:hats for a dog\n",
        b"42\nuser:1\nuser:2\n",
        b"1\nuser:1\n2\nuser:2\n3\nuser:3\n",
        b"port 1\nport 2\n",
    ];
    for file in files {
        let lines = file.iter().filter(|&&byte| byte == b'\n').count();
        assert_eq!(read_as(file, None).map(|(rows, _)| rows.len()), Ok(lines), "{}", file.escape_ascii());
        assert_eq!(count_keys(file), Ok(lines), "{}", file.escape_ascii());
    }
    assert!(read_as("42\nuser:1\n", None).unwrap().1.contains("cursor"));
    refused(b"\x89\x01\xff\n\x1a\x90\x02\n\x03\xc3\x04\n", "a binary file");
    refused("1:M 02 Jan 2027 10:00:00.1 * Ready to accept\n", "a log");
}

#[test]
fn a_size_is_not_taken_for_bytes_beside_a_column_that_says_otherwise() {
    for other in ["used_bytes", "memory_used", "unit", "Size (KB)", "usedMemory"] {
        refused(format!("key,size,{other}\na,3,70\n"), &format!("\"size\" and \"{other}\""));
    }
    reads("key,size,members\na,70,3\n", &[("a", 70)]);
    reads("key,size_in_bytes,unit\na,70,x\n", &[("a", 70)]);
}

#[test]
fn a_log_with_no_clients_is_a_log() {
    let log = "OK\n1700000000.5 \"get\" \"a\"\n1700000001.5 (db 1) \"get\" \"b\"\n";
    assert!(reads(log, &[("a", 0), ("b", 0)]).contains("other than 0"));
    assert!(count_keys(log).unwrap_err().contains("a MONITOR log"));
}

#[test]
fn only_monitors_own_ok_is_passed_over() {
    for stray in ["status: NOT OK", "backup OK"] {
        refused(format!("OK\n{stray}\n1700000000.5 [0 a:1] \"get\" \"a\"\n"), "line 2");
    }
}

#[test]
fn replies_and_documents_are_not_key_lists() {
    for (file, says) in [
        ("slots\n0\n16383\nnodes\nid\n", "CLUSTER SHARDS"),
        ("activerehashing\nyes\nhash-max-listpack-value\n64\nmasteruser\n\nlazyfree-lazy-expire\nno\n", "CONFIG GET"),
        ("MOVED 12182 a:1\n\n", "a redirect"),
        ("scheme: jump\nnodes: [a:1]\n", "topology document"),
        ("nodes:\n- addr: redis://:secret@a:1\nscheme: jump\n", "topology document"),
        ("     55 user:3\n      2 user:7\n", "first column is a count"),
        ("NOAUTH Authentication required.\n", "log in"),
    ] {
        refused(file, says);
        assert!(count_keys(file).unwrap_err().contains(says), "{file}");
    }
    refused("{\"key\":\"a\",\"bytes\":1}\n{\"key\":\"b\",\"bytes\":2}\n", "JSON Lines");
    reads("c:SimpleKey [1,2]\nc:SimpleKey [1,3]\n", &[("c:SimpleKey [1,2]", 0), ("c:SimpleKey [1,3]", 0)]);
    assert_eq!(count_keys("slots\nnodes\nscheme:1\nMOVED\nyes\n"), Ok(5));
}

#[test]
fn what_windows_and_cat_add_is_passed_over() {
    reads("#TYPE System.Object\r\n\"key\",\"bytes\"\r\n\"a\",\"1\"\r\n", &[("a", 1)]);
    reads("key,bytes\na,1\n\u{FEFF}key,bytes\nb,2\n", &[("a", 1), ("b", 2)]);
    assert_eq!(count_keys("a\r\nb\r\n\x1a"), Ok(2));
}

#[test]
fn a_total_is_known_by_its_sum_and_its_label() {
    refused("key;bytes\nu:1;100\nu:2;900\nGesamtergebnis;1000\n", "looks like a total");
    refused("key,bytes\nGrand Total,1000\nu:1,100\nu:2,900\n", "looks like a total");
    reads("key,bytes\na,1\nb,2\nc,3\n", &[("a", 1), ("b", 2), ("c", 3)]);
    reads("key,bytes\nu:1,1\nu:2,2\nu:3,3\n", &[("u:1", 1), ("u:2", 2), ("u:3", 3)]);
}
