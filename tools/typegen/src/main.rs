//! Writes the Python and TypeScript types of the results. With `--check`, fails if they are out of date.

mod model;
mod python;
mod typescript;

use std::{env, fs, io, path::Path, process::ExitCode};

use schemars::generate::SchemaSettings;

const NOTICE: &str = "Generated from the Rust types by `cargo run -p shardroute-typegen`.";

fn main() -> io::Result<ExitCode> {
    let mut generator = SchemaSettings::default().for_serialize().into_generator();
    generator.subschema_for::<shardroute::Diff>();
    generator.subschema_for::<shardroute::PoolsDiff>();
    generator.subschema_for::<shardroute::Explanation>();
    generator.subschema_for::<shardroute::Topology>();
    generator.subschema_for::<shardroute::FoundTag>();
    generator.subschema_for::<shardroute::OwnedSpan>();
    generator.subschema_for::<shardroute::Identification>();
    generator.subschema_for::<shardroute::analyze::Analysis>();
    generator.subschema_for::<shardroute::analyze::PartialAnalysis>();
    generator.subschema_for::<shardroute::capacity::Capacity>();
    generator.subschema_for::<shardroute::plan::Plan>();
    generator.subschema_for::<shardroute::cluster::View>();
    generator.subschema_for::<shardroute::cluster::Redirect>();
    generator.subschema_for::<shardroute::command::CommandRoute>();
    generator.subschema_for::<shardroute::health::HealthReport>();
    let definitions = model::definitions(generator.definitions());

    // Read when run, not when built: checkouts may share a target directory.
    let here = env::var_os("CARGO_MANIFEST_DIR").ok_or(io::Error::other("run this with `cargo run`"))?;
    let root = Path::new(&here).join("../..");
    let check = env::args().any(|argument| argument == "--check");
    let files = [
        ("python/shardroute/results.py", python::module(&definitions)),
        ("js/src/results.d.ts", typescript::module(&definitions)),
    ];
    for (name, text) in files {
        if !check {
            fs::write(root.join(name), text)?;
        } else if !fs::read_to_string(root.join(name))?.lines().eq(text.lines()) {
            eprintln!("{name} is out of date; run `cargo run -p shardroute-typegen`");
            return Ok(ExitCode::FAILURE);
        }
    }
    Ok(ExitCode::SUCCESS)
}
