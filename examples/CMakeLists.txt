add_executable(quickstart quickstart.cpp)
target_link_libraries(quickstart PRIVATE randlearn::randlearn)
add_test(NAME example.cpp COMMAND quickstart)
