//! Which kernels this processor can run.
