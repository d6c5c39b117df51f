//! What several jobs ask of a server.

use redis::{ToRedisArgs, Value, cmd, pipe};
use shardroute::Result;

use crate::Connection;

impl Connection {
    /// A setting's value, unless the server does not have it, or will not say.
    pub(crate) fn setting(&mut self, name: &str) -> Result<Option<String>> {
        let reply = self.call(cmd("CONFIG").arg("GET").arg(name))?;
        Ok(redis::from_redis_value::<(String, String)>(reply).ok().map(|(_, value)| value))
    }

    pub(crate) fn sees_cluster_up(&mut self) -> Result<bool> {
        Ok(self.query::<String>(cmd("CLUSTER").arg("INFO"))?.contains("cluster_state:ok"))
    }

    /// The memory that each key takes, or 0 if it has gone.
    pub(crate) fn sizes(&mut self, keys: impl IntoIterator<Item = impl ToRedisArgs>) -> Result<Vec<u64>> {
        let mut commands = pipe();
        keys.into_iter().for_each(|key| _ = commands.cmd("MEMORY").arg("USAGE").arg(key));
        let name = cmd("MEMORY USAGE");
        let replies = self.pipeline(&commands)?;
        let size = |reply| match reply {
            Value::ServerError(error) if ["ASK", "MOVED"].contains(&error.code()) => Ok(0),
            reply => Ok(self.convert::<Option<u64>>(&name, reply)?.unwrap_or(0)),
        };
        replies.into_iter().map(size).collect()
    }
}
