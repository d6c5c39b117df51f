//! Writes `bindings/c/include/shardroute.h`. With `--check`, fails instead if the header has drifted from the source.

use std::{
    env,
    error::Error,
    fs,
    path::{Path, PathBuf},
    process::ExitCode,
};

use shardroute::ErrorKind;

const HEADER: &str = "include/shardroute.h";

fn main() -> ExitCode {
    run().map_or_else(
        |error| {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}

fn run() -> Result<(), Box<dyn Error>> {
    // Read when run, not when built: checkouts may share a target directory.
    let here = env::var_os("CARGO_MANIFEST_DIR").ok_or("run this with `cargo run -p shardroute-header`")?;
    let binding = PathBuf::from(here).join("../../bindings/c");
    let check = match env::args_os().skip(1).collect::<Vec<_>>().as_slice() {
        [] => false,
        [flag] if flag == "--check" => true,
        _ => return Err("expected no arguments, or --check".into()),
    };
    let header = generate(&binding)?;
    if !check {
        fs::write(binding.join(HEADER), header)?;
    } else if !fs::read_to_string(binding.join(HEADER))?.lines().eq(header.lines()) {
        return Err(format!("bindings/c/{HEADER} is out of date; run `cargo run -p shardroute-header`").into());
    }
    Ok(())
}

fn generate(binding: &Path) -> Result<String, Box<dyn Error>> {
    let mut config = cbindgen::Config::from_file(binding.join("cbindgen.toml"))?;
    config.after_includes = Some(constants());
    let mut header = Vec::new();
    cbindgen::Builder::new().with_config(config).with_src(binding.join("src/lib.rs")).generate()?.write(&mut header);
    // The duties under Rust's heading are plain rules of use in C.
    Ok(String::from_utf8(header)?.replace(" * # Safety\n *\n", ""))
}

/// The constants that come from outside the binding's source: the version, and the core's table of errors.
fn constants() -> String {
    let mut lines = vec![
        format!("\n#define SHARDROUTE_VERSION \"{}\"\n", env!("CARGO_PKG_VERSION")),
        "/* The values of `shardroute_status`. Their numbers never change. */".into(),
        "#define SHARDROUTE_OK 0".into(),
    ];
    let status =
        |kind: &ErrorKind| format!("#define SHARDROUTE_ERROR_{} {}", kind.code().to_uppercase(), kind.number());
    lines.extend(ErrorKind::ALL.iter().map(status));
    lines.join("\n")
}
