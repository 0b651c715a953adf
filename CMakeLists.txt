cmake_minimum_required(VERSION 3.22)

file(STRINGS pyproject.toml version_line REGEX "^version = ")
string(REGEX MATCH "[0-9.]+" version "${version_line}")
project(randlearn VERSION ${version} LANGUAGES CXX)

option(RANDLEARN_SYSTEM_BLAS "Use the system's BLAS and LAPACK, not the pinned OpenBLAS" OFF)
option(RANDLEARN_CUDA "Build the CUDA plugin, if there is an nvcc" ON)
option(RANDLEARN_PYTHON "Build the Python package" OFF)
option(RANDLEARN_DEVELOP "Build the tests, examples and benchmarks" OFF)
option(RANDLEARN_FUZZ "With RANDLEARN_DEVELOP and Clang, build the fuzzers" OFF)
option(RANDLEARN_WERROR "Treat warnings as errors" $ENV{RANDLEARN_WERROR})
set(RANDLEARN_BATCHES large CACHE STRING "The batches that sources compile in, if there is a Python: large, folders or OFF")
set(RANDLEARN_SKIPPED_SIMD "" CACHE STRING "Highway's targets for which no kernels are compiled, such as HWY_SSSE3")

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)

# The build tree holds a complete Python package, laid out as it is installed.
set(RANDLEARN_PACKAGE_DIR ${PROJECT_BINARY_DIR}/python/randlearn)
set(CMAKE_BUILD_RPATH ${RANDLEARN_PACKAGE_DIR}/lib)

# Where the libraries that come with ours are installed, and how its programs find them.
include(GNUInstallDirs)
if(SKBUILD)
  set(CMAKE_INSTALL_BINDIR randlearn/bin)
  set(RANDLEARN_PRIVATE_LIBDIR randlearn/lib)
else()
  set(RANDLEARN_PRIVATE_LIBDIR ${CMAKE_INSTALL_LIBDIR}/randlearn)
endif()
cmake_path(RELATIVE_PATH RANDLEARN_PRIVATE_LIBDIR BASE_DIRECTORY ${CMAKE_INSTALL_BINDIR} OUTPUT_VARIABLE from_programs)
set(CMAKE_INSTALL_RPATH "$ORIGIN/${from_programs}")

add_compile_options(
  "$<$<COMPILE_LANGUAGE:CXX>:-Wall;-Wextra;-Wno-missing-field-initializers;-Wno-psabi>"
  "$<$<AND:$<COMPILE_LANGUAGE:CXX>,$<BOOL:${RANDLEARN_WERROR}>>:-Werror>")

include(cmake/Dependencies.cmake)
include(cmake/Batches.cmake)
include(cmake/Blas.cmake)
include(cmake/Cuda.cmake)

add_subdirectory(src)
add_subdirectory(cli)
if(RANDLEARN_PYTHON)
  add_subdirectory(python)
endif()
if(NOT SKBUILD)
  add_subdirectory(c)
  include(cmake/Install.cmake)
endif()
if(RANDLEARN_DEVELOP)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(examples)
  add_subdirectory(bench)
endif()
