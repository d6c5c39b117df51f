//! Reading stored plans.

use shardroute::{ErrorKind, plan::Plan};

/// Only the fields that a plan needs. It must open in every release.
const MINIMAL: &str = include_str!("../../../tests/snapshots/plan-minimal.json");

#[test]
fn a_plan_with_only_the_needed_fields_opens_however_it_was_saved() {
    let plan = Plan::from_json(MINIMAL).unwrap();
    assert_eq!((plan.summary.slots, plan.moves().count(), plan.flows.len()), (Some(508), 2, 2));
    assert_eq!(Plan::from_json(&format!("\u{feff}{}\r\n", MINIMAL.replace('\n', " \r\n"))).unwrap(), plan);
    assert_eq!(Plan::from_json(&serde_json::to_string(&plan).unwrap()).unwrap(), plan);
}

#[test]
fn a_later_format_is_refused_by_name() {
    let error = Plan::from_json(&MINIMAL.replace("\"format\": 1", "\"format\": 2, \"phases\": []")).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Unsupported);
    assert!(error.to_string().contains("got format 2"), "{error}");
}

#[test]
fn moves_must_lead_from_before_to_after() {
    for (old, new, says) in [
        ("\"last\": 499", "\"last\": 498", "batches: no move takes slot 499 from \"a:1\" to \"d:1\""),
        (
            "\"last\": 499",
            "\"last\": 500",
            "batches[0].moves[0]: gives slot 500 to \"d:1\", but `after` has it on \"a:1\"",
        ),
        ("\"from\": \"b:1\"", "\"from\": \"a:1\"", "batches[1].moves[0]: takes slot 8192 from \"a:1\""),
        ("\"from\": \"b:1\"", "\"from\": \"d:1\"", "to itself"),
        ("\"first\": 8192", "\"first\": 499", "moves slot 499 a second time"),
        ("\"last\": 8199", "\"last\": 8000", "batches[1].moves[0].last: got 8000"),
        ("\"batches\"", "\"batchs\"", "did you mean \"batches\"?"),
        ("[[500, 8191]]", "[[499, 8191]]", "after: nodes[2].slots[0]"),
    ] {
        let error = Plan::from_json(&MINIMAL.replace(old, new)).unwrap_err().to_string();
        assert!(error.contains(says), "{error}");
    }
}
