//! The traffic that a cache serves, and what its database can bear.

use shardroute::units;
use shardroute_report::words::rate;

#[derive(clap::Args)]
#[command(next_help_heading = "Effect on the database")]
pub struct TrafficArgs {
    /// The number of requests per second
    #[arg(long, value_name = "N", requires = "hit_rate", value_parser = units::parse_number)]
    pub qps: Option<f64>,
    /// How many cache reads each request makes [default: 1]
    #[arg(long, value_name = "N", requires = "qps", value_parser = units::parse_number)]
    pub reads_per_request: Option<f64>,
    /// The current hit rate of the cache, such as 99%
    #[arg(long, value_name = "SHARE", requires = "qps", value_parser = units::parse_share)]
    pub hit_rate: Option<f64>,
    /// How many reads per second the database can serve in total. Exit with status 1 if the change needs more
    #[arg(long, value_name = "N", requires = "qps", value_parser = units::parse_number)]
    pub db_capacity: Option<f64>,
}

/// The finding that makes a command exit with status 1.
pub fn over_capacity(reads: f64, capacity: f64) -> String {
    format!("the database would get {} reads a second, which is above --db-capacity {}", rate(reads), rate(capacity))
}
