<?php
// memcache.php KEYS SERVER...: see against_originals.py.

$keys = file($argv[1], FILE_IGNORE_NEW_LINES);
$pool = new MemcachePool();
foreach (array_slice($argv, 2) as $server) {
    [$host, $port] = explode(':', $server);
    $pool->addServer($host, (int) $port);
}

$least = INF;
foreach (array_chunk($keys, 1000) as $round) {
    $start = hrtime(true);
    foreach ($round as $key) {
        $pool->findServer($key);
    }
    $least = min($least, (hrtime(true) - $start) / 1000);
}
echo 'PHP memcache ', phpversion('memcache'), "\n$least\n", implode("\n", array_map($pool->findServer(...), $keys)), "\n";
