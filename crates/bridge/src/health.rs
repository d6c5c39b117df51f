//! A cluster's health.

use alloc::{format, string::String, vec};

use shardroute::{
    CheckRequest, Result,
    document::Value,
    health::{self, Evidence},
};
use shardroute_formats::cluster::{read_reply, recognise};

use crate::request::{Request, parse_text, reply};

pub(crate) const CALLS: crate::Calls = &[("check", check)];

/// `views`, a list of cluster replies, or else one `topology` of any kind. Optionally `fail`, `skip` and `host`.
fn check(request: &mut Request<'_>) -> Result<String> {
    let views = |views| Evidence { views, ..Evidence::default() };
    let mut evidence = if let Some(list) = request.fields.get("views") {
        let read = list.list(|view| read_reply(view.value).map_err(|error| view.locate(error)))?;
        views(read.into_iter().enumerate().map(|(index, view)| (format!("views[{index}]"), view)).collect())
    } else {
        let field = request.fields.require("topology", "a cluster's topology, or a list of replies as `views`")?;
        let view = match field.value {
            Value::String(text) => recognise(text),
            Value::Array(_) => Some(read_reply(field.value)),
            _ => None,
        };
        match view {
            Some(view) => views(vec![("the view".into(), view.map_err(|error| field.locate(error))?)]),
            None => Evidence::from_router(&request.read_router(&field)?)?,
        }
    };
    evidence.host = request.text("host")?.map(String::from);
    let check = CheckRequest {
        fail: request.texts("fail")?,
        skip: request.fields.optional("skip", |list| list.list(parse_text))?.unwrap_or_default(),
    };
    request.finish()?;
    reply(&health::check(&evidence, &check)?)
}

#[cfg(test)]
mod tests {
    use crate::{Inputs, call};

    #[test]
    fn replies_and_documents_are_checked() {
        let document = r#"{"scheme": "redis-cluster", "nodes": [{"addr": "a:1", "slots": [[0, 9]]}]}"#;
        for input in [r#""views": [[[0, 9, ["", 1]]]], "host": "a""#, &alloc::format!(r#""topology": {document}"#)] {
            let request = alloc::format!(r#"{{{input}, "fail": ["a"], "skip": ["no_replica"]}}"#);
            let report = call("check", &request, Inputs::default()).unwrap();
            assert!(report.contains(r#""slots":[[10,16383]]"#) && report.contains(r#""failed":["a:1"]"#), "{report}");
            assert!(!report.contains("no_replica"));
        }
    }
}
