# Defines randlearn_blas, and RANDLEARN_INSTALLED_BLAS for users of the installed library.
#
# The default is OpenBLAS from the scipy-openblas32 wheel, because older system builds fall back to
# SSE3 kernels on recent processors. Its makers do not support the wheel as a run-time dependency,
# so the library and its licence are copied beside ours.

add_library(randlearn_blas INTERFACE)

if(RANDLEARN_SYSTEM_BLAS)
  find_package(LAPACK REQUIRED)
  target_link_libraries(randlearn_blas INTERFACE LAPACK::LAPACK)
  set(RANDLEARN_INSTALLED_BLAS LAPACK::LAPACK)
  return()
endif()

file(STRINGS pyproject.toml pin REGEX "scipy-openblas32==")
string(REGEX MATCH "scipy-openblas32==([0-9.]+)" pin "${pin}")
set(pinned_version ${CMAKE_MATCH_1})

if(NOT Python_FOUND)
  find_package(Python 3.10 REQUIRED COMPONENTS Interpreter)
endif()
execute_process(
  COMMAND ${Python_EXECUTABLE} -c
          "import importlib.metadata as m; print(m.distribution('scipy-openblas32').locate_file(''))"
  OUTPUT_VARIABLE site OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
set(wheel_info scipy_openblas32-${pinned_version}.dist-info)
if(NOT EXISTS "${site}/${wheel_info}")
  set(site ${PROJECT_BINARY_DIR}/openblas-${pinned_version})
  if(NOT EXISTS "${site}/${wheel_info}")
    message(STATUS "Fetching ${pin}")
    execute_process(COMMAND ${Python_EXECUTABLE} -m pip install --quiet --no-deps --target ${site} ${pin}
                    RESULT_VARIABLE failed)
    if(failed)
      message(FATAL_ERROR "pip could not fetch ${pin}. To use the system's BLAS and LAPACK, "
                          "pass -DRANDLEARN_SYSTEM_BLAS=ON.")
    endif()
  endif()
endif()

file(GLOB libraries "${site}/scipy_openblas32/lib/*.so*")
file(GLOB_RECURSE licences "${site}/${wheel_info}/LICENSE*")
file(COPY ${libraries} ${licences} DESTINATION ${RANDLEARN_PACKAGE_DIR}/lib)
target_link_libraries(randlearn_blas INTERFACE ${RANDLEARN_PACKAGE_DIR}/lib/libscipy_openblas.so)
target_compile_definitions(randlearn_blas INTERFACE RANDLEARN_SCIPY_OPENBLAS)
install(FILES ${libraries} ${licences} DESTINATION ${RANDLEARN_PRIVATE_LIBDIR})
set(RANDLEARN_INSTALLED_BLAS $<INSTALL_PREFIX>/${RANDLEARN_PRIVATE_LIBDIR}/libscipy_openblas.so)
