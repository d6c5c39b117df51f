# A Rust that can build for WebAssembly, for machines whose own cannot. `tests/run` installs it in `.toolchain`.
channels: [conda-forge]
dependencies: [rust=1.96.0, rust-std-wasm32-unknown-unknown=1.96.0, rust-src=1.96.0]
