//! What a Redis Cluster client needs: views, slot sets and redirects.
