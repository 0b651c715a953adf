file(GLOB sources CONFIGURE_DEPENDS cpp/*.cpp)
add_executable(randlearn_tests)
randlearn_sources(randlearn_tests ${sources})
target_link_libraries(randlearn_tests PRIVATE randlearn randlearn_internal randlearn_blas hwy::hwy rapidcheck GTest::gtest_main)
target_compile_options(randlearn_tests PRIVATE -O1)  # compiles in half the time

include(GoogleTest)
gtest_discover_tests(randlearn_tests DISCOVERY_MODE PRE_TEST PROPERTIES ENVIRONMENT RC_PARAMS=seed=1)

add_subdirectory(fuzz)
if(RANDLEARN_HAS_CUDA)
  add_subdirectory(cuda_emulator)
endif()
