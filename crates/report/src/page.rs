//! A view as the sections of a web page.

use alloc::{collections::BTreeSet, format, string::String, vec, vec::Vec};

use shardroute::Router;
use shardroute_core::address::credentials::{hide, is_address_like};

use crate::{
    Report, Section, changes, grid,
    html::{self, Text},
    palette::Palette,
    view::{Block, Span, Style, View},
};

const MAX_NOTES: usize = 1000;

/// What a page has besides its view.
pub struct Page<'a> {
    pub kind: &'static str,
    /// One router, or those before and after a change. The credentials in their addresses are hidden.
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
        let inputs = pools(self.routers).into_iter().chain(inputs(&view)).collect();
        let summary = self.summary(view.parts.remove(0).blocks);
        let (map_heading, map) = self.map;
        let mut sections =
            vec![(Section::Notes, section(self.notes_heading, notes)), (Section::Map, section(&map_heading, map))];
        if let [before, after] = self.routers {
            let changes = grid::draw(&changes::table(before, after), self.palette);
            sections.push((Section::Summary, section("What changes", changes)));
        }
        for part in view.parts {
            let markup = part.blocks.into_iter().map(|each| block(each, self.palette)).collect();
            sections.push((part.section, section(part.heading, markup)));
        }
        sections.retain(|(_, markup)| !markup.is_empty());
        sections.sort_by_key(|(section, _)| self.order.iter().position(|other| other == section));
        sections.insert(0, (Section::Summary, summary));
        let mut title = format!("{}", Text(&self.title));
        for (written, shown) in credentials(self.routers).iter().rev() {
            for markup in sections.iter_mut().map(|(_, markup)| markup).chain([&mut title]) {
                *markup = markup.replace(written, shown);
            }
        }
        Report { title, inputs, sections }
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
            "<p class=\"kind\">{}</p><h1>{}</h1>{}{others}{}",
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
        node.replicas.iter().chain([&node.addr]).chain(node.name.iter().filter(|name| is_address_like(name)))
    });
    let pairs = addrs.map(|addr| (addr, hide(addr))).filter(|(addr, shown)| *addr != shown);
    let heads = pairs.map(|(addr, shown)| {
        let rest = shown.rsplit('*').next().unwrap_or_default().trim_start_matches('@');
        let head = |text: &str| format!("{}", Text(text.strip_suffix(rest).unwrap_or(text)));
        (head(addr), head(&shown))
    });
    heads.collect()
}

fn pools(routers: &[&Router]) -> Option<(&'static str, String)> {
    let mut pools: Vec<_> = routers.iter().filter_map(|router| router.origin().pool.as_deref()).collect();
    pools.dedup();
    (!pools.is_empty()).then(|| ("Pool", pools.join(" → ")))
}

fn inputs(view: &View<'_>) -> impl Iterator<Item = (&'static str, String)> {
    view.parts.iter().flat_map(|part| &part.blocks).filter_map(|block| match block {
        Block::Input(label, text) => Some((*label, text.clone())),
        _ => None,
    })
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
        Block::Table(rows) => grid::draw(&rows, palette),
        Block::Figure(draw) => draw(palette),
        Block::Note(_) | Block::Advice(_) | Block::Input(..) => String::new(),
        Block::Headline(_) | Block::Hint(_) | Block::BlankLine => String::new(),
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
