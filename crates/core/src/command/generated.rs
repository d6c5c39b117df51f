//! Written by tools/command_table.py from the COMMAND replies of Redis 7, Redis 8 and Valkey 9. Do not edit.

use super::spec::{CHANNELS, CONTAINER, KeySpec, KeySpec::*, Merge, READ_ONLY, Request::*, Spec};

#[rustfmt::skip]
const KEYS_0: &[KeySpec] = &[];
#[rustfmt::skip]
const KEYS_1: &[KeySpec] = &[Counted { at: 1, first: 2, step: 1 }];
#[rustfmt::skip]
const KEYS_2: &[KeySpec] = &[Counted { at: 1, first: 2, step: 2 }];
#[rustfmt::skip]
const KEYS_3: &[KeySpec] = &[Counted { at: 2, first: 3, step: 1 }];
#[rustfmt::skip]
const KEYS_4: &[KeySpec] = &[GeoRadius { options: 5 }];
#[rustfmt::skip]
const KEYS_5: &[KeySpec] = &[GeoRadius { options: 6 }];
#[rustfmt::skip]
const KEYS_6: &[KeySpec] = &[Migrate];
#[rustfmt::skip]
const KEYS_7: &[KeySpec] = &[Range { first: 1, last: -1, step: 1, limit: 0 }];
#[rustfmt::skip]
const KEYS_8: &[KeySpec] = &[Range { first: 1, last: -1, step: 2, limit: 0 }];
#[rustfmt::skip]
const KEYS_9: &[KeySpec] = &[Range { first: 1, last: -2, step: 1, limit: 0 }];
#[rustfmt::skip]
const KEYS_10: &[KeySpec] = &[Range { first: 1, last: 0, step: 1, limit: 0 }];
#[rustfmt::skip]
const KEYS_11: &[KeySpec] = &[Range { first: 1, last: 0, step: 1, limit: 0 }, Counted { at: 2, first: 3, step: 1 }];
#[rustfmt::skip]
const KEYS_12: &[KeySpec] = &[Range { first: 1, last: 0, step: 1, limit: 0 }, Range { first: 2, last: -1, step: 1, limit: 0 }];
#[rustfmt::skip]
const KEYS_13: &[KeySpec] = &[Range { first: 1, last: 0, step: 1, limit: 0 }, Range { first: 2, last: 0, step: 1, limit: 0 }];
#[rustfmt::skip]
const KEYS_14: &[KeySpec] = &[Range { first: 1, last: 1, step: 1, limit: 0 }];
#[rustfmt::skip]
const KEYS_15: &[KeySpec] = &[Range { first: 2, last: 0, step: 1, limit: 0 }];
#[rustfmt::skip]
const KEYS_16: &[KeySpec] = &[Range { first: 2, last: 0, step: 1, limit: 0 }, Range { first: 3, last: -1, step: 1, limit: 0 }];
#[rustfmt::skip]
const KEYS_17: &[KeySpec] = &[Sort];
#[rustfmt::skip]
const KEYS_18: &[KeySpec] = &[Streams];

/// Each description, and the names of the commands that share it.
#[rustfmt::skip]
pub(super) static GROUPS: [(Spec, &str); 110] = [
    (Spec::new(-3, 0, AllMasters, Merge::AllSucceeded, KEYS_0), "function|load function|restore"),
    (Spec::new(-2, 0, AllMasters, Merge::AllSucceeded, KEYS_0), "function|flush"),
    (Spec::new(-1, 0, AllMasters, Merge::AllSucceeded, KEYS_0), "flushall flushdb ping"),
    (Spec::new(2, 0, AllMasters, Merge::AllSucceeded, KEYS_0), "memory|purge"),
    (Spec::new(3, 0, AllMasters, Merge::AllSucceeded, KEYS_0), "function|delete swapdb"),
    (Spec::new(-4, 0, AllMasters, Merge::Concatenate, KEYS_0), "cluster|slot-stats"),
    (Spec::new(-2, 0, AllMasters, Merge::Concatenate, KEYS_0), "hotkeys|start"),
    (Spec::new(2, 0, AllMasters, Merge::Concatenate, KEYS_0), "hotkeys|reset hotkeys|stop"),
    (Spec::new(-3, 0, AllMasters, Merge::LogicalAnd, KEYS_0), "script|exists"),
    (Spec::new(3, 0, AllMasters, Merge::Min, KEYS_0), "wait"),
    (Spec::new(4, 0, AllMasters, Merge::Min, KEYS_0), "waitaof"),
    (Spec::new(2, 0, AllMasters, Merge::OneSucceeded, KEYS_0), "function|kill script|kill"),
    (Spec::new(-1, 0, AllMasters, Merge::Special, KEYS_0), "info"),
    (Spec::new(2, 0, AllMasters, Merge::Special, KEYS_0), "function|stats hotkeys|get memory|doctor memory|malloc-stats memory|stats"),
    (Spec::new(1, READ_ONLY, AllMasters, Merge::Special, KEYS_0), "randomkey"),
    (Spec::new(1, READ_ONLY, AllMasters, Merge::Sum, KEYS_0), "dbsize"),
    (Spec::new(-4, 0, AllNodes, Merge::AllSucceeded, KEYS_0), "config|set"),
    (Spec::new(-3, 0, AllNodes, Merge::AllSucceeded, KEYS_0), "acl|deluser acl|setuser"),
    (Spec::new(-2, 0, AllNodes, Merge::AllSucceeded, KEYS_0), "script|flush"),
    (Spec::new(2, 0, AllNodes, Merge::AllSucceeded, KEYS_0), "acl|save config|resetstat config|rewrite slowlog|reset"),
    (Spec::new(3, 0, AllNodes, Merge::AllSucceeded, KEYS_0), "client|setname commandlog|reset script|load"),
    (Spec::new(4, 0, AllNodes, Merge::AllSucceeded, KEYS_0), "client|setinfo"),
    (Spec::new(-2, 0, AllNodes, Merge::Concatenate, KEYS_0), "slowlog|get"),
    (Spec::new(4, 0, AllNodes, Merge::Concatenate, KEYS_0), "commandlog|get"),
    (Spec::new(-2, 0, AllNodes, Merge::Special, KEYS_0), "latency|histogram pubsub|shardchannels pubsub|shardnumsub"),
    (Spec::new(2, 0, AllNodes, Merge::Special, KEYS_0), "latency|doctor latency|latest"),
    (Spec::new(3, 0, AllNodes, Merge::Special, KEYS_0), "latency|graph latency|history"),
    (Spec::new(-2, 0, AllNodes, Merge::Sum, KEYS_0), "latency|reset"),
    (Spec::new(2, 0, AllNodes, Merge::Sum, KEYS_0), "slowlog|len"),
    (Spec::new(3, 0, AllNodes, Merge::Sum, KEYS_0), "commandlog|len"),
    (Spec::new(-5, 0, AnyNode, Merge::None, KEYS_0), "trimslots"),
    (Spec::new(-4, 0, AnyNode, Merge::None, KEYS_0), "acl|dryrun cluster|addslotsrange cluster|delslotsrange cluster|meet cluster|migrateslots cluster|migration cluster|setslot"),
    (Spec::new(-3, 0, AnyNode, Merge::None, KEYS_0), "client|capa client|kill client|pause client|tracking client|unblock cluster|addslots cluster|delslots cluster|flushslot cluster|replicate cluster|syncslots command|getkeys command|getkeysandflags config|get module|load module|loadex psync script|debug"),
    (Spec::new(-2, 0, AnyNode, Merge::None, KEYS_0), "acl|cat acl|genpass acl|log auth client|list cluster|failover cluster|reset command|docs command|info command|list debug function|list pubsub|channels pubsub|numsub"),
    (Spec::new(-1, 0, AnyNode, Merge::None, KEYS_0), "bgsave failover hello punsubscribe quit replconf shutdown unsubscribe"),
    (Spec::new(1, 0, AnyNode, Merge::None, KEYS_0), "asking bgrewriteaof discard exec lastsave monitor multi pfselftest readonly readwrite reset role save sync time unwatch"),
    (Spec::new(2, 0, AnyNode, Merge::None, KEYS_0), "acl|help acl|list acl|load acl|users acl|whoami client|getname client|getredir client|help client|id client|info client|trackinginfo client|unpause cluster|bumpepoch cluster|cancelslotmigrations cluster|flushslots cluster|getslotmigrations cluster|help cluster|info cluster|links cluster|myid cluster|myshardid cluster|nodes cluster|saveconfig cluster|shards cluster|slots commandlog|help command|count command|help config|help echo function|dump function|help hotkeys|help latency|help memory|help module|help module|list object|help pubsub|help pubsub|numpat script|help select slowlog|help xgroup|help xinfo|help"),
    (Spec::new(3, 0, AnyNode, Merge::None, KEYS_0), "acl|getuser client|caching client|import-source client|no-evict client|no-touch client|reply cluster|count-failure-reports cluster|forget cluster|keyslot cluster|replicas cluster|set-config-epoch cluster|slaves module|unload replicaof script|show slaveof"),
    (Spec::new(-2, CONTAINER, AnyNode, Merge::None, KEYS_0), "acl client cluster commandlog config function hotkeys latency memory module object pubsub script slowlog xgroup xinfo"),
    (Spec::new(-1, CONTAINER, AnyNode, Merge::None, KEYS_0), "command"),
    (Spec::new(-1, READ_ONLY, AnyNode, Merge::None, KEYS_0), "lolwut"),
    (Spec::new(-2, 0, Broadcast, Merge::None, KEYS_0), "psubscribe subscribe"),
    (Spec::new(3, 0, Broadcast, Merge::None, KEYS_0), "publish"),
    (Spec::new(2, READ_ONLY, Keys, Merge::Concatenate, KEYS_0), "keys"),
    (Spec::new(3, 0, NamedSlot, Merge::None, KEYS_0), "cluster|countkeysinslot"),
    (Spec::new(4, 0, NamedSlot, Merge::None, KEYS_0), "cluster|getkeysinslot"),
    (Spec::new(-2, READ_ONLY, Scan, Merge::Special, KEYS_0), "scan"),
    (Spec::new(-4, 0, AnyNode, Merge::None, KEYS_1), "lmpop zmpop"),
    (Spec::new(-3, READ_ONLY, AnyNode, Merge::None, KEYS_1), "sintercard zdiff zinter zintercard zunion"),
    (Spec::new(-4, 0, Split, Merge::AllSucceeded, KEYS_2), "msetex"),
    (Spec::new(-5, 0, AnyNode, Merge::None, KEYS_3), "blmpop bzmpop"),
    (Spec::new(-3, 0, AnyNode, Merge::None, KEYS_3), "eval evalsha fcall"),
    (Spec::new(-3, READ_ONLY, AnyNode, Merge::None, KEYS_3), "eval_ro evalsha_ro fcall_ro"),
    (Spec::new(-5, 0, AnyNode, Merge::None, KEYS_4), "georadiusbymember"),
    (Spec::new(-6, 0, AnyNode, Merge::None, KEYS_5), "georadius"),
    (Spec::new(-6, 0, AnyNode, Merge::None, KEYS_6), "migrate"),
    (Spec::new(-1, CHANNELS, AllMasters, Merge::Special, KEYS_7), "sunsubscribe"),
    (Spec::new(-2, 0, AnyNode, Merge::None, KEYS_7), "watch"),
    (Spec::new(-2, CHANNELS, AnyNode, Merge::None, KEYS_7), "ssubscribe"),
    (Spec::new(-2, READ_ONLY, AnyNode, Merge::None, KEYS_7), "pfcount sdiff sinter sunion"),
    (Spec::new(-2, READ_ONLY, Split, Merge::KeyOrder, KEYS_7), "mget"),
    (Spec::new(-2, 0, Split, Merge::Sum, KEYS_7), "del unlink"),
    (Spec::new(-2, READ_ONLY, Split, Merge::Sum, KEYS_7), "exists touch"),
    (Spec::new(-3, 0, AnyNode, Merge::None, KEYS_8), "msetnx"),
    (Spec::new(-3, 0, Split, Merge::AllSucceeded, KEYS_8), "mset"),
    (Spec::new(-3, 0, AnyNode, Merge::None, KEYS_9), "blpop brpop bzpopmax bzpopmin"),
    (Spec::new(-2, READ_ONLY | CHANNELS, AllMasters, Merge::Special, KEYS_10), "clusterscan"),
    (Spec::new(-7, 0, AnyNode, Merge::None, KEYS_10), "xnack"),
    (Spec::new(-6, 0, AnyNode, Merge::None, KEYS_10), "hexpire hexpireat hpexpire hpexpireat hsetex xackdel xautoclaim xclaim"),
    (Spec::new(-5, 0, AnyNode, Merge::None, KEYS_10), "VADD geoadd hgetdel hgetex hpersist xadd xdelex"),
    (Spec::new(-4, 0, AnyNode, Merge::None, KEYS_10), "ardelrange armset arring arset hmset hset restore restore-asking xack xtrim zadd"),
    (Spec::new(-3, 0, AnyNode, Merge::None, KEYS_10), "ardel arinsert expire expireat hdel lpush lpushx pexpire pexpireat rpush rpushx sadd set srem xdel xsetid zrem"),
    (Spec::new(-2, 0, AnyNode, Merge::None, KEYS_10), "bitfield delex getex increx lpop pfadd rpop spop xcfgset zpopmax zpopmin"),
    (Spec::new(2, 0, AnyNode, Merge::None, KEYS_10), "decr getdel incr persist"),
    (Spec::new(3, 0, AnyNode, Merge::None, KEYS_10), "VREM append arseek decrby delifeq getset incrby incrbyfloat move setnx"),
    (Spec::new(4, 0, AnyNode, Merge::None, KEYS_10), "VSETATTR hincrby hincrbyfloat hsetnx lrem lset ltrim psetex setbit setex setrange zincrby zremrangebylex zremrangebyrank zremrangebyscore"),
    (Spec::new(5, 0, AnyNode, Merge::None, KEYS_10), "linsert xidmprecord"),
    (Spec::new(3, CHANNELS, AnyNode, Merge::None, KEYS_10), "spublish"),
    (Spec::new(-7, READ_ONLY, AnyNode, Merge::None, KEYS_10), "geosearch"),
    (Spec::new(-6, READ_ONLY, AnyNode, Merge::None, KEYS_10), "argrep georadius_ro"),
    (Spec::new(-5, READ_ONLY, AnyNode, Merge::None, KEYS_10), "arop georadiusbymember_ro hexpiretime hpexpiretime hpttl httl"),
    (Spec::new(-4, READ_ONLY, AnyNode, Merge::None, KEYS_10), "VRANGE VSIM arscan geodist xrange xrevrange zrange zrangebylex zrangebyscore zrevrange zrevrangebylex zrevrangebyscore"),
    (Spec::new(-3, READ_ONLY, AnyNode, Merge::None, KEYS_10), "VEMB VLINKS arlastitems armget bitpos hmget hscan lpos smismember sscan xpending zmscore zrank zrevrank zscan"),
    (Spec::new(-2, READ_ONLY, AnyNode, Merge::None, KEYS_10), "VRANDMEMBER arinfo bitcount bitfield_ro geohash geopos hrandfield srandmember zrandmember"),
    (Spec::new(2, READ_ONLY, AnyNode, Merge::None, KEYS_10), "VCARD VDIM VINFO arcount arlen arnext digest dump expiretime get hgetall hkeys hlen hvals llen pexpiretime pttl scard smembers strlen ttl type xlen zcard"),
    (Spec::new(3, READ_ONLY, AnyNode, Merge::None, KEYS_10), "VGETATTR VISMEMBER arget getbit hexists hget hstrlen lindex sismember zscore"),
    (Spec::new(4, READ_ONLY, AnyNode, Merge::None, KEYS_10), "argetrange getrange lrange substr zcount zlexcount"),
    (Spec::new(-4, 0, AnyNode, Merge::None, KEYS_11), "zdiffstore zinterstore zunionstore"),
    (Spec::new(-3, 0, AnyNode, Merge::None, KEYS_12), "sdiffstore sinterstore sunionstore"),
    (Spec::new(-2, 0, AnyNode, Merge::None, KEYS_12), "pfmerge"),
    (Spec::new(-8, 0, AnyNode, Merge::None, KEYS_13), "geosearchstore"),
    (Spec::new(-5, 0, AnyNode, Merge::None, KEYS_13), "zrangestore"),
    (Spec::new(-3, 0, AnyNode, Merge::None, KEYS_13), "copy"),
    (Spec::new(3, 0, AnyNode, Merge::None, KEYS_13), "rename renamenx rpoplpush"),
    (Spec::new(4, 0, AnyNode, Merge::None, KEYS_13), "brpoplpush smove"),
    (Spec::new(5, 0, AnyNode, Merge::None, KEYS_13), "lmove"),
    (Spec::new(6, 0, AnyNode, Merge::None, KEYS_13), "blmove"),
    (Spec::new(-3, READ_ONLY, AnyNode, Merge::None, KEYS_14), "lcs"),
    (Spec::new(-5, 0, AnyNode, Merge::None, KEYS_15), "xgroup|create xgroup|setid"),
    (Spec::new(3, 0, AnyNode, Merge::None, KEYS_15), "pfdebug"),
    (Spec::new(4, 0, AnyNode, Merge::None, KEYS_15), "xgroup|destroy"),
    (Spec::new(5, 0, AnyNode, Merge::None, KEYS_15), "xgroup|createconsumer xgroup|delconsumer"),
    (Spec::new(-3, READ_ONLY, AnyNode, Merge::None, KEYS_15), "memory|usage xinfo|stream"),
    (Spec::new(3, READ_ONLY, AnyNode, Merge::None, KEYS_15), "object|encoding object|freq object|idletime object|refcount xinfo|groups"),
    (Spec::new(4, READ_ONLY, AnyNode, Merge::None, KEYS_15), "xinfo|consumers"),
    (Spec::new(-4, 0, AnyNode, Merge::None, KEYS_16), "bitop"),
    (Spec::new(-2, 0, AnyNode, Merge::None, KEYS_17), "sort"),
    (Spec::new(-2, READ_ONLY, AnyNode, Merge::None, KEYS_17), "sort_ro"),
    (Spec::new(-7, 0, AnyNode, Merge::None, KEYS_18), "xreadgroup"),
    (Spec::new(-4, READ_ONLY, AnyNode, Merge::None, KEYS_18), "xread"),
];
