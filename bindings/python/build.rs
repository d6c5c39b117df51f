//! Sets PyO3's `cfg`s for the interpreter, such as `Py_3_14`.

fn main() {
    pyo3_build_config::use_pyo3_cfgs();
}
