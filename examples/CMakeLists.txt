# This folder is also a project of its own, which uses an installed randlearn.
cmake_minimum_required(VERSION 3.22)
project(quickstart LANGUAGES CXX)

if(NOT TARGET randlearn::randlearn)
  find_package(randlearn 0.1 REQUIRED)
endif()
add_executable(quickstart quickstart.cpp)
target_link_libraries(quickstart PRIVATE randlearn::randlearn)
add_test(NAME example.cpp COMMAND quickstart)
