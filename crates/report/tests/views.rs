//! One view, through both renderers.

use shardroute::Router;
use shardroute_report::{Report, Style, Terminal, View};

const PLAIN: Terminal = Terminal { paint: None, width: |text| text.chars().count() };

fn modulo(addrs: impl IntoIterator<Item = String>) -> Router {
    let nodes: Vec<_> = addrs.into_iter().map(|addr| format!("\"{addr}\"")).collect();
    Router::from_json(&format!(r#"{{"scheme": "modulo", "nodes": [{}]}}"#, nodes.join(","))).unwrap()
}

fn numbered(count: usize) -> Router {
    modulo((0..count).map(|number| format!("host{number}:1")))
}

#[test]
fn each_renderer_escapes_an_address_its_own_way() {
    let router = modulo([r"<i>\u001b[2J:1".into()]);
    assert!(PLAIN.render(View::topology(&router)).contains(r#""<i>\u{1b}[2J:1""#));
    assert!(Report::topology(&router, &[]).page().contains(r"<code>&#60;i&#62;\u{1b}[2J:1</code>"));
}

#[test]
fn colour_does_not_shift_columns() {
    let router = numbered(3);
    let paint = |style, text: &str| if style == Style::Plain { text.into() } else { format!("«{text}»") };
    let painted = Terminal { paint: Some(paint), ..PLAIN }.render(View::topology(&router));
    assert!(painted.contains("«modulo»"));
    assert_eq!(painted.replace(['«', '»'], ""), PLAIN.render(View::topology(&router)));
}

#[test]
fn a_long_table_puts_the_largest_change_first_in_both_renderers() {
    let (before, after) = (numbered(30), numbered(31));
    let diff = shardroute::diff(&before, &after);
    let text = PLAIN.render(View::diff(&diff));
    let nodes = text.split_once("\nNODE").unwrap().1;
    assert!(nodes.lines().nth(1).unwrap().starts_with("host30:1") && nodes.contains("… and 11 more"));

    let page = Report::diff(&before, &after, &diff, &[]).page();
    let nodes = page.split_once("<h2>Nodes</h2>").unwrap().1;
    assert!(nodes.split_once("<code>").unwrap().1.starts_with("host30:1") && nodes.contains("<summary>19 more"));
}

#[test]
fn the_map_of_many_range_tables_has_the_changed_one_and_the_marked_one() {
    let with_last_on = |last: &str| {
        let table = |number| {
            let node = if number == 39 { last } else { "a:1" };
            format!(r#"{{"prefix": "t{number}:", "ranges": [{{"node": "{node}"}}]}}"#)
        };
        let tables = (10..40).map(table).collect::<Vec<_>>().join(",");
        Router::from_json(&format!(r#"{{"scheme": "range", "nodes": ["a:1", "b:1"], "tables": [{tables}]}}"#)).unwrap()
    };
    let (before, after) = (with_last_on("a:1"), with_last_on("b:1"));
    let page = Report::diff(&before, &after, &shardroute::diff(&before, &after), &[b"t30:7"]).page();
    let drawn: Vec<_> = (10..40).filter(|number| page.contains(&format!("t{number}:&#34; · After"))).collect();
    assert_eq!(drawn, [10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 30, 39]);
}
