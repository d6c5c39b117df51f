//! The moves that lead from one topology to another.
