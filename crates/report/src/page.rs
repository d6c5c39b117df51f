//! A view as the sections of a web page.

use alloc::{collections::BTreeSet, format, string::String, vec, vec::Vec};

use shardroute::Router;
use shardroute_core::address::credentials::hide;

use crate::{
    Report, Section,
    html::{self, Text},
    palette::Palette,
    table::{Cell, Kind, Medium, Table},
    view::{Block, Span, Style, View},
    words::grouped,
};

/// A long table folds after this many rows.
const UNFOLDED_ROWS: usize = 12;
const MAX_NOTES: usize = 1000;

/// What a page has besides its view.
pub struct Page<'a> {
    pub kind: &'static str,
    /// The routers whose addresses the page may hold. Their credentials are hidden.
    pub routers: &'a [&'a Router],
    pub title: String,
    pub subtitle: String,
    /// Numbers that a terminal has no room for, with their labels. One that is `None` is left out.
    pub tiles: &'a [(Option<String>, &'static str)],
    pub notes_heading: &'static str,
    /// The heading and the markup of the map, which is drawn from routers that the view does not have.
    pub map: (String, String),
    pub palette: &'a Palette<'a>,
    /// The order of the sections that follow the summary.
    pub order: &'static [Section],
}

impl Page<'_> {
    pub fn render(self, mut view: View<'_>) -> Report {
        let notes = notes(&view);
        let summary = self.summary(view.parts.remove(0).blocks);
        let (map_heading, map) = self.map;
        let mut sections =
            vec![(Section::Notes, section(self.notes_heading, notes)), (Section::Map, section(&map_heading, map))];
        for part in view.parts {
            let markup = part.blocks.into_iter().map(|each| block(each, self.palette)).collect();
            sections.push((part.section, section(part.heading, markup)));
        }
        sections.retain(|(_, markup)| !markup.is_empty());
        sections.sort_by_key(|(section, _)| self.order.iter().position(|other| other == section));
        sections.insert(0, (Section::Summary, summary));
        for (written, shown) in credentials(self.routers).iter().rev() {
            sections.iter_mut().for_each(|(_, markup)| *markup = markup.replace(written, shown));
        }
        Report { title: self.title, sections }
    }

    fn summary(&self, blocks: Vec<Block<'_>>) -> String {
        let (statistics, others): (Vec<_>, _) =
            blocks.into_iter().partition(|block| matches!(block, Block::Statistic(_)));
        let others: String = others.into_iter().map(|each| block(each, self.palette)).collect();
        let tile = |(number, label): &(Option<String>, _)| {
            Some(format!("<div><b>{}</b>{label}</div>", Text(number.as_ref()?)))
        };
        let statistics = statistics.into_iter().map(|each| block(each, self.palette));
        format!(
            "<header><p class=\"kind\">{}</p><h1>{}</h1>{}{others}{}</header>",
            self.kind,
            Text(&self.title),
            html::caption(&self.subtitle),
            html::wrap("<div class=\"tiles\">", statistics.chain(self.tiles.iter().filter_map(tile)), "</div>")
        )
    }
}

/// The markup of each address up to the end of its credentials, and what to show in its place. The rest is left off,
/// since a plan's steps name a host without its port. One that starts with another comes after it.
fn credentials(routers: &[&Router]) -> BTreeSet<(String, String)> {
    let addrs = routers.iter().flat_map(|router| router.nodes()).flat_map(|node| {
        node.replicas.iter().chain([&node.addr]).chain(node.name.iter().filter(|name| name.contains("://")))
    });
    let pairs = addrs.map(|addr| (addr, hide(addr))).filter(|(addr, shown)| *addr != shown);
    let heads = pairs.map(|(addr, shown)| {
        let rest = shown.rsplit('*').next().unwrap_or_default().trim_start_matches('@');
        let head = |text: &str| format!("{}", Text(text.strip_suffix(rest).unwrap_or(text)));
        (head(addr), head(&shown))
    });
    heads.collect()
}

fn notes(view: &View<'_>) -> String {
    let notes = view.parts.iter().flat_map(|part| &part.blocks).filter_map(|block| match block {
        Block::Note(note) => Some(note.text.as_str()),
        Block::Advice(advice) => Some(advice),
        _ => None,
    });
    html::wrap("<ul class=\"notes\">", notes.take(MAX_NOTES).map(list_item), "</ul>")
}

fn block(block: Block<'_>, palette: &Palette<'_>) -> String {
    match block {
        Block::Sentence(spans) => html::wrap("<p>", spans.iter().map(styled), "</p>"),
        Block::Statistic(spans) => html::wrap("<div>", spans.iter().map(styled), "</div>"),
        Block::Verdict(passes, text) => {
            format!("<p class=\"verdict {}\">{}</p>", if passes { "fits" } else { "lost" }, Text(&text))
        }
        Block::Facts { facts, .. } => {
            let facts = facts.iter().filter(|(_, value)| !value.text.is_empty());
            let facts: Vec<_> = facts.map(|(label, value)| format!("{label}: {}", value.text)).collect();
            html::caption(&facts.join(" · "))
        }
        Block::Steps { steps, .. } => html::wrap("<ol>", steps.iter().map(|step| list_item(step)), "</ol>"),
        Block::Table(rows) => table(&rows, palette),
        Block::Figure(draw) => draw(palette),
        Block::Note(_) | Block::Advice(_) | Block::Headline(_) | Block::Hint(_) | Block::BlankLine => String::new(),
    }
}

fn list_item(text: &str) -> String {
    format!("<li>{}</li>", Text(text))
}

fn section(heading: &str, markup: String) -> String {
    html::wrap(&format!("<section><h2>{}</h2>", Text(heading)), [markup], "</section>")
}

fn styled(span: &Span) -> String {
    let text = format!("{}", Text(&span.text));
    match span.style {
        Style::Plain => text,
        Style::Faint => html::wrap("<span class=faint>", [text], "</span>"),
        _ => html::wrap("<b>", [text], "</b>"),
    }
}

/// Whether there are too many rows to list at a glance. Folding away a row or two would save nothing.
pub fn is_many(rows: usize) -> bool {
    rows > UNFOLDED_ROWS + 4
}

/// A long table folds.
pub fn table(table: &Table<'_>, palette: &Palette<'_>) -> String {
    let rows = table.rows(table.max_page_rows, is_many(table.len));
    let part = |rows: &[Vec<Cell<'_>>], with_bars: bool| {
        let mut used = table.used_columns(rows, Medium::Page);
        used.retain(|&index| with_bars || table.columns[index].kind != Kind::Bars);
        let line = |tag: &str, markup: &dyn Fn(usize) -> String| {
            let cells =
                used.iter().map(|&index| format!("<{tag}{}>{}", class(table.columns[index].kind), markup(index)));
            html::wrap("<tr>", cells, "\n")
        };
        let head = line("th", &|index| table.columns[index].heading.into());
        let body = rows.iter().map(|row| line("td", &|index| cell(row, index, palette)));
        html::wrap(&format!("<div class=\"scroll\"><table><thead>{head}<tbody>"), body, "</table></div>")
    };
    if !is_many(table.len) {
        return part(&rows, true);
    }
    let (unfolded, folded) = rows.split_at(UNFOLDED_ROWS);
    let mut label = format!("{} more", grouped(folded.len() as u64));
    if table.len > rows.len() {
        label += &format!(" of {}; the JSON has them all", grouped((table.len - UNFOLDED_ROWS) as u64));
    }
    format!("{}<details><summary>{label}</summary>{}</details>", part(unfolded, true), part(folded, false))
}

fn class(kind: Kind) -> &'static str {
    match kind {
        Kind::Words => "",
        Kind::Numbers => " class=n",
        Kind::Extras => " class=x",
        Kind::Bars => " class=b",
    }
}

fn cell(row: &[Cell<'_>], index: usize, palette: &Palette<'_>) -> String {
    let colour = || {
        let owner = row.iter().rev().find_map(|cell| if let Cell::Owner(addr) = cell { Some(*addr) } else { None });
        owner.map_or("was", |owner| palette.colour(owner))
    };
    match row[index] {
        Cell::Text(Span { ref text, style: Style::Warning }) => html::wrap("<b>", [html::value(text)], "</b>"),
        Cell::Text(ref span) => html::value(&span.text),
        Cell::Value(ref bytes, truncated) => html::key(bytes, truncated),
        Cell::Pinned(number, key) => format!("<b class=\"number\">{number}</b>{}", html::key(key, false)),
        Cell::Owner(addr) => palette.label(addr),
        Cell::Bar(amount, max) => html::bar(amount, max, colour()),
        Cell::BarPair([before, after], max) => {
            let max = max[0].max(max[1]);
            html::bar(before, max, "was") + &html::bar(after, max, colour())
        }
    }
}
