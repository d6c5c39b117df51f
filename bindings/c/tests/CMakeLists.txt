cmake_minimum_required(VERSION 3.16)
project(shardroute_tests C)
find_package(shardroute 0.1 REQUIRED)

foreach(library shardroute static)
  add_executable(api-${library} api.c)
  target_link_libraries(api-${library} shardroute::${library} Threads::Threads)
endforeach()
