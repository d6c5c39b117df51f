//! `shardroute-wasm-glue MODULE.wasm OUT_DIR` writes wasm-bindgen's `bindings.js` and `bindings_bg.wasm`.
//!
//! Calling wasm-bindgen as a library lets one `Cargo.lock` keep it in step with the bindings, and it
//! builds in a fraction of the time that its command-line tool takes.

use std::error::Error;

use wasm_bindgen_cli_support::Bindgen;

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<_> = std::env::args_os().skip(1).collect();
    let [module, out_dir] = arguments.as_slice() else {
        return Err("usage: shardroute-wasm-glue MODULE.wasm OUT_DIR".into());
    };
    Bindgen::new()
        .input_path(module)
        .out_name("bindings")
        .web(true)?
        .typescript(false)
        .omit_default_module_path(true)
        .remove_name_section(true)
        .remove_producers_section(true)
        .generate(out_dir)?;
    Ok(())
}
