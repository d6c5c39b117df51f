# distributed.rb KEYS SERVER...: see against_originals.py.
require "redis"
require "redis/distributed"

keys = File.readlines(ARGV.shift, chomp: true, encoding: "UTF-8")
pool = Redis::Distributed.new(ARGV.map { |server| "redis://#{server}" })
servers = pool.nodes.zip(ARGV).to_h

times = keys.each_slice(1000).map do |round|
  start = Process.clock_gettime(Process::CLOCK_MONOTONIC, :nanosecond)
  round.each { |key| pool.node_for(key) }
  (Process.clock_gettime(Process::CLOCK_MONOTONIC, :nanosecond) - start) / 1000.0
end
puts "redis-rb #{Redis::VERSION}", times.min, keys.map { |key| servers[pool.node_for(key)] }
