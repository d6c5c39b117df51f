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
