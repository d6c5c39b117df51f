//! How many shards a data set needs, and how large.
