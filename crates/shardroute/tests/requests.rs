//! The typed requests: their checks, and how their errors name options.

use shardroute::{
    AnalyzeRequest, DiffRequest, Error, Node, PlanRequest, Router, Topology,
    workload::{Covers, Entry, LoadSummary, Measures, Sink},
};

fn pool() -> Router {
    Router::new(Topology::new("modulo", ["a:1", "b:1"].map(Node::new))).unwrap()
}

fn growing() -> DiffRequest {
    let mut request = DiffRequest::new(pool());
    request.edit.add.push(Node::new("c:1"));
    request
}

fn spelled(error: Error) -> String {
    error.spell_options(str::to_uppercase).to_string()
}

/// A workload that is known to leave a node out.
fn read_one_node(sink: &mut dyn Sink) -> Result<Option<LoadSummary>, Error> {
    sink.add_rows(&[Entry::key(b"user:1")], Measures::KEYS)?;
    Ok(Some(LoadSummary {
        notes: vec!["A note.".into()],
        covers: Covers::AllBut(vec!["b:1".into()]),
        ..LoadSummary::default()
    }))
}

#[test]
fn resolving_first_does_not_apply_the_edit_twice() {
    let mut request = growing();
    assert_eq!(request.resolve().unwrap()[1].nodes().len(), 3);
    assert_eq!(request.run().unwrap(), growing().run().unwrap());
}

#[test]
fn options_are_checked_before_the_workload_is_read() {
    let diff = DiffRequest { qps: Some(1.0), ..growing() }.run_on(|_| unreachable!());
    assert!(spelled(diff.unwrap_err()).starts_with("HIT_RATE: "));
    let analysis = AnalyzeRequest { top: 0, ..AnalyzeRequest::new(pool()) }.run_on(|_| unreachable!());
    assert!(spelled(analysis.unwrap_err()).starts_with("TOP: "));
}

#[test]
fn whole_load_overrides_what_the_reader_found() {
    let request = PlanRequest { edit: growing().edit, ..PlanRequest::new(pool()) };
    assert!(spelled(request.run_on(|sink| read_one_node(sink)).unwrap_err()).contains("`WHOLE_LOAD`"));
    let plan = PlanRequest { whole_load: true, ..request }.run_on(|sink| read_one_node(sink)).unwrap();
    assert_eq!(plan.warnings.last().unwrap(), "A note.");
}

#[test]
fn only_options_are_respelled() {
    let error = DiffRequest { fail: vec!["nobody".into()], ..growing() }.run().unwrap_err();
    assert!(spelled(error.clone().within("old file")).starts_with("old file: FAIL: "));
    assert!(spelled(error.at("nodes")).starts_with("nodes: "));
}
