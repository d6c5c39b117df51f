import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.jna.IntegerType;
import com.sun.jna.Library;
import com.sun.jna.Native;
import com.sun.jna.Pointer;
import com.sun.jna.ptr.PointerByReference;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.LongStream;

/** Says where keys go, through JNA. Threads may share one until it is closed. */
public final class Router implements AutoCloseable {
    /** C's size_t. */
    @SuppressWarnings("serial")
    public static final class Size extends IntegerType {
        public Size() {
            this(0);
        }

        Size(long value) {
            super(Native.SIZE_T_SIZE, value, true);
        }
    }

    /** The part of shardroute.h that is used here. */
    interface Header extends Library {
        int shardroute_router_parse(byte[] text, Size len, String pool, PointerByReference out, PointerByReference error);
        int shardroute_router_route(Pointer router, byte[] key, Size len);
        String shardroute_router_node_addr(Pointer router, int index);
        Size shardroute_router_warning_count(Pointer router);
        String shardroute_router_warning(Pointer router, Size position);
        void shardroute_router_free(Pointer router);
        String shardroute_error_message(Pointer error);
        void shardroute_error_free(Pointer error);
    }

    private static final Header C = Native.load("shardroute", Header.class, Map.of(Library.OPTION_STRING_ENCODING, "UTF-8"));

    private Pointer handle;

    /** Reads a topology in any format that shardroute knows. */
    public Router(byte[] topology) {
        PointerByReference out = new PointerByReference(), error = new PointerByReference();
        if (C.shardroute_router_parse(topology, new Size(topology.length), null, out, error) != 0) {
            String message = C.shardroute_error_message(error.getValue());
            C.shardroute_error_free(error.getValue());
            throw new IllegalArgumentException(message);
        }
        handle = out.getValue();
    }

    /** The address of a key's owner, if it has one. */
    public Optional<String> route(byte[] key) {
        int index = C.shardroute_router_route(handle, key, new Size(key.length));
        return Optional.ofNullable(C.shardroute_router_node_addr(handle, index));
    }

    public List<String> warnings() {
        long count = C.shardroute_router_warning_count(handle).longValue();
        return LongStream.range(0, count).mapToObj(at -> C.shardroute_router_warning(handle, new Size(at))).toList();
    }

    @Override
    public void close() {
        C.shardroute_router_free(handle);
        handle = null;
    }

    /** Prints the node that owns each key. */
    public static void main(String[] args) throws IOException {
        if (args.length < 2) {
            System.err.println("usage: Router TOPOLOGY KEY...");
            System.exit(2);
        }
        try (Router router = new Router(Files.readAllBytes(Path.of(args[0])))) {
            router.warnings().forEach(warning -> System.err.println("warning: " + warning));
            for (String key : Arrays.copyOfRange(args, 1, args.length)) {
                System.out.println(key + "\t" + router.route(key.getBytes(UTF_8)).orElse("-"));
            }
        }
    }
}
