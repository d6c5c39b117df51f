//! Every answer recorded from the real programs, through the binary.

use std::fs;

use serde::Deserialize;
use serde_json::{Value, json};

use crate::run::{ROOT, feed};

#[derive(Deserialize)]
struct File {
    cases: Vec<Case>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Case {
    name: String,
    topology: Option<Value>,
    keys: String,
    #[serde(alias = "slots")]
    owners: Vec<i32>,
    #[serde(default)]
    extra: Vec<Extra>,
}

#[derive(Deserialize)]
struct Extra {
    key_hex: String,
    #[serde(alias = "slot")]
    owner: i32,
}

impl Case {
    /// Checks the whole output, `KEY<TAB>ANSWER` for each key, and the exit status.
    fn check(&self, key_args: &[&str], keys: &[&str], owners: &[i32]) {
        let command: &[_] = if self.topology.is_some() { &["route", "-"] } else { &["slot"] };
        let ran = feed(&[command, key_args].concat(), serde_json::to_vec(&self.topology).unwrap());
        let lines: Vec<_> = ran.exits(owners.contains(&-1).into()).split_terminator('\n').collect();
        assert_eq!([lines.len(), keys.len()], [owners.len(); 2], "{}", self.name);
        for ((line, key), &owner) in lines.iter().zip(keys).zip(owners) {
            assert_eq!(*line, format!("{key}\t{}", self.answer(owner)), "{}", self.name);
        }
    }

    fn answer(&self, owner: i32) -> String {
        let Some(topology) = &self.topology else { return owner.to_string() };
        let Ok(index) = usize::try_from(owner) else { return "-".into() };
        let node = &topology["nodes"][index];
        node.get("addr").unwrap_or(node).as_str().unwrap().into()
    }
}

#[test]
fn every_recorded_answer_matches() {
    let mut played = 0;
    for entry in fs::read_dir(format!("{ROOT}/tests/vectors")).unwrap() {
        let path = entry.unwrap().path();
        if path.extension().is_none_or(|extension| extension != "json") {
            continue;
        }
        for mut case in serde_json::from_slice::<File>(&fs::read(&path).unwrap()).unwrap().cases {
            // Only Redis Cluster's slots have a command of their own. A node for each of Codis's shows those.
            if path.ends_with("codis.json") {
                let nodes: Vec<_> =
                    (0..1024).map(|slot| json!({"addr": slot.to_string(), "slots": [[slot, slot]]})).collect();
                case.topology = Some(json!({"scheme": "codis", "nodes": nodes}));
            }
            let args: &[_] = match case.keys.as_str() {
                "text" => &["--keys", "tests/vectors/keys/text.txt"],
                "binary" => &["--keys", "tests/vectors/keys/binary.hex", "--hex"],
                other => panic!("unknown key set {other}"),
            };
            let keys = fs::read_to_string(format!("{ROOT}/{}", args[1])).unwrap();
            case.check(args, &keys.split_terminator('\n').collect::<Vec<_>>(), &case.owners);
            if !case.extra.is_empty() {
                let (keys, owners): (Vec<_>, Vec<_>) = case.extra.iter().map(|e| (e.key_hex.as_str(), e.owner)).unzip();
                case.check(&[&["--hex"], &keys[..]].concat(), &keys, &owners);
            }
            played += 1;
        }
    }
    assert!(played > 0);
}
