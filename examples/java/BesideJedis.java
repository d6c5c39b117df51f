import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.StringJoiner;
import redis.clients.jedis.Jedis;
import redis.clients.jedis.JedisShardInfo;
import redis.clients.jedis.ShardedJedis;
import redis.clients.jedis.util.Hashing;

/** Checks that Router agrees with ShardedJedis, on pools and keys drawn afresh. */
@SuppressWarnings("deprecation")
public final class BesideJedis {
    private static final Random RANDOM = new Random();
    private static final int[] LETTERS = "abcxyz0189:-{{}}\u00e9\u9375\ud83d\udd11".codePoints().toArray();

    /** A shard with no client, so that nothing can connect: its address is only a label. */
    private static final class OfflineShard extends JedisShardInfo {
        private final String name;

        OfflineShard(String host, String name, int weight) {
            super(host, 6379, 0, 0, weight);
            this.name = name;
        }

        @Override
        public String getName() {
            return name;
        }

        @Override
        public Jedis createResource() {
            return null;
        }
    }

    private static void compare(int size, boolean named, boolean md5, boolean tags) {
        List<JedisShardInfo> shards = new ArrayList<>();
        StringJoiner nodes = new StringJoiner(", ");
        for (int i = 0; i < size; i++) {
            String host = "redis" + i + ".invalid", name = named ? "shard-" + RANDOM.nextLong() : null;
            int weight = 1 + RANDOM.nextInt(3);
            shards.add(new OfflineShard(host, name, weight));
            nodes.add("{addr: '" + host + ":6379', weight: " + weight + (named ? ", name: " + name : "") + "}");
        }
        String topology = "{scheme: jedis, hash: %s, key_tag_pattern: %s, nodes: [%s]}"
                .formatted(md5 ? "md5" : "murmur", tags, nodes);
        ShardedJedis jedis = new ShardedJedis(
                shards, md5 ? Hashing.MD5 : Hashing.MURMUR_HASH, tags ? ShardedJedis.DEFAULT_KEY_TAG_PATTERN : null);
        try (Router router = new Router(topology.getBytes(UTF_8))) {
            for (int i = 0; i < 5_000; i++) {
                int[] letters = RANDOM.ints(RANDOM.nextInt(41), 0, LETTERS.length).map(at -> LETTERS[at]).toArray();
                String key = new String(letters, 0, letters.length);
                String expected = jedis.getShardInfo(key).getHost() + ":6379";
                String found = router.route(key.getBytes(UTF_8)).orElseThrow();
                if (!found.equals(expected)) {
                    throw new AssertionError("\"%s\": got %s, expected %s, with %s".formatted(key, found, expected, topology));
                }
            }
        }
    }

    public static void main(String[] args) {
        for (int options = 0; options < 8; options++) {
            compare(2 + RANDOM.nextInt(30), (options & 1) != 0, (options & 2) != 0, (options & 4) != 0);
        }
        System.out.println("Router agrees with ShardedJedis");
    }
}
