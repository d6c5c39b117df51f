//! A cluster's health, and what a failure would do to it.
