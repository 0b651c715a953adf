file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(randlearn_cli)
randlearn_sources(randlearn_cli ${sources})
target_link_libraries(randlearn_cli PRIVATE randlearn randlearn_internal randlearn_blas CLI11::CLI11)
# The command only parses, calls and prints, and so compiles in half the time.
target_compile_options(randlearn_cli PRIVATE $<$<CONFIG:Release>:-Os>)
set_target_properties(randlearn_cli PROPERTIES OUTPUT_NAME randlearn RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
install(TARGETS randlearn_cli)
