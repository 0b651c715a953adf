# The C API: a shared library that holds the C++ one, and shows only the functions of randlearn.h.

add_library(randlearn_c SHARED api.cpp cells.cpp)
target_link_libraries(randlearn_c PRIVATE randlearn randlearn_internal)
target_compile_definitions(randlearn_c PRIVATE RANDLEARN_VERSION="${PROJECT_VERSION}")
set(symbols ${CMAKE_CURRENT_SOURCE_DIR}/symbols.map)
target_link_options(randlearn_c PRIVATE LINKER:--version-script=${symbols})
# SOVERSION rises only if a program that was built against an earlier header would break.
set_target_properties(randlearn_c PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION 0 LINK_DEPENDS ${symbols}
                      LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR} INSTALL_RPATH $ORIGIN/randlearn)

# The file has no absolute path, so that an installation can be moved.
cmake_path(RELATIVE_PATH CMAKE_INSTALL_FULL_INCLUDEDIR BASE_DIRECTORY ${CMAKE_INSTALL_FULL_LIBDIR}
           OUTPUT_VARIABLE headers_from_library)
configure_file(randlearn.pc.in randlearn.pc @ONLY)
install(TARGETS randlearn_c)
install(FILES randlearn.h TYPE INCLUDE)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/randlearn.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
