//! Which node a Redis command goes to.
