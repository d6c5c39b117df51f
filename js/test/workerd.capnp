using Workerd = import "/workerd/workerd.capnp";

const config :Workerd.Config = (
  services = [(name = "main", worker = (
    modules = [(name = "bundle.js", esModule = embed "bundle.js"), (name = "module.wasm", wasm = embed "module.wasm")],
    # Later dates let a worker compile bytes at start-up, which would hide a wrong entry.
    compatibilityDate = "2025-01-01",
  ))],
);
