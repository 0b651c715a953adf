add_executable(row_latency row_latency.cpp)
target_link_libraries(row_latency PRIVATE randlearn)

add_executable(gpu_speed gpu_speed.cpp)
target_link_libraries(gpu_speed PRIVATE randlearn)
