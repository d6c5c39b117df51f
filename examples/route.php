<?php
// Prints the node that owns each key on standard input, through PHP's FFI and the C library.
//
//     echo user:1000 | php examples/route.php examples/nutcracker.yml

declare(strict_types=1);

final class Router
{
    // FFI cannot read the header's directives. Bytes are declared as `char`, so that it takes PHP's strings.
    private const DECLARATIONS = '
        int32_t shardroute_router_parse(const char *text, size_t len, const char *pool, void **router, void **error);
        int32_t shardroute_router_route(const void *router, const char *key, size_t len);
        const char *shardroute_router_node_addr(const void *router, int32_t index);
        void shardroute_router_free(void *router);
        const char *shardroute_error_message(const void *error);
        void shardroute_error_free(void *error);';

    private FFI $c;
    private FFI\CData $router;

    public function __construct(string $text, ?string $pool = null)
    {
        $this->c = FFI::cdef(self::DECLARATIONS, 'libshardroute.so.0');
        $this->router = $this->c->new('void *');
        $error = $this->c->new('void *');
        if ($this->c->shardroute_router_parse($text, strlen($text), $pool, FFI::addr($this->router), FFI::addr($error))) {
            $message = $this->c->shardroute_error_message($error);
            $this->c->shardroute_error_free($error);
            throw new InvalidArgumentException($message);
        }
    }

    public function __destruct()
    {
        $this->c->shardroute_router_free($this->router);
    }

    /** The address of the node that owns a key, or null if none does. */
    public function route(string $key): ?string
    {
        $index = $this->c->shardroute_router_route($this->router, $key, strlen($key));
        return $index < 0 ? null : $this->c->shardroute_router_node_addr($this->router, $index);
    }

    /** A copy would free the router a second time. */
    private function __clone()
    {
    }
}

$router = new Router(file_get_contents($argv[1]), $argv[2] ?? null);
while (($line = fgets(STDIN)) !== false) {
    $key = rtrim($line, "\r\n");
    echo $key, "\t", $router->route($key) ?? '-', "\n";
}
