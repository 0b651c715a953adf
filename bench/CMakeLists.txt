add_executable(row_latency row_latency.cpp)
target_link_libraries(row_latency PRIVATE randlearn)
