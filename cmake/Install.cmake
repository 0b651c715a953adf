# `cmake --install`: the command, the library, its headers and a package for find_package(randlearn).

include(CMakePackageConfigHelpers)

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/randlearn)
install(TARGETS randlearn EXPORT randlearn-targets)
install(DIRECTORY include/randlearn TYPE INCLUDE)
install(FILES LICENSE TYPE DOC)
install(EXPORT randlearn-targets NAMESPACE randlearn:: DESTINATION ${package_dir})
configure_file(cmake/randlearn-config.cmake.in randlearn-config.cmake @ONLY)
write_basic_package_version_file(randlearn-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${PROJECT_BINARY_DIR}/randlearn-config.cmake ${PROJECT_BINARY_DIR}/randlearn-config-version.cmake
        DESTINATION ${package_dir})
