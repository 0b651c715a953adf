# The plugin's own host code and formulas, over a stand-in for NVIDIA's libraries. It has the real
# plugin's file name, so that LD_LIBRARY_PATH selects it.
add_library(cuda_emulator MODULE runtime.cpp libraries.cpp launch.cpp)
target_link_libraries(cuda_emulator PRIVATE randlearn_cuda_host)
target_link_options(cuda_emulator PRIVATE LINKER:--no-undefined LINKER:--exclude-libs,ALL)
set_target_properties(cuda_emulator PROPERTIES OUTPUT_NAME randlearn_cuda)

add_test(NAME cuda.emulated COMMAND randlearn_tests --gtest_filter=*Cuda*)
set_tests_properties(cuda.emulated PROPERTIES
  ENVIRONMENT "LD_LIBRARY_PATH=${CMAKE_CURRENT_BINARY_DIR};RANDLEARN_REQUIRE_GPU=1")
