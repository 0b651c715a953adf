# The CUDA back end is a plugin, so that nothing else needs the driver or NVIDIA's libraries.

file(GLOB host_sources CONFIGURE_DEPENDS *.cpp)
add_library(randlearn_cuda_host OBJECT)
randlearn_sources(randlearn_cuda_host ${host_sources})
target_include_directories(randlearn_cuda_host SYSTEM PUBLIC ${CUDAToolkit_INCLUDE_DIRS})
target_link_libraries(randlearn_cuda_host PUBLIC randlearn randlearn_internal)

add_library(randlearn_cuda MODULE launch.cu)
target_link_libraries(randlearn_cuda PRIVATE randlearn_cuda_host CUDA::cublas CUDA::cusolver)
# 554: a view of const values has a needless conversion to itself.
target_compile_options(randlearn_cuda PRIVATE -diag-suppress=554)
target_link_options(randlearn_cuda PRIVATE LINKER:--no-undefined LINKER:--exclude-libs,ALL)
if(SKBUILD)
  # Where pip puts NVIDIA's libraries: those of CUDA 13 together, and those of CUDA 12 apart.
  set(wheels cu${CUDAToolkit_VERSION_MAJOR}/lib cublas/lib cusolver/lib)
  list(TRANSFORM wheels PREPEND $ORIGIN/../../nvidia/)
endif()
set_target_properties(randlearn_cuda PROPERTIES
  CUDA_STANDARD 20
  CUDA_VISIBILITY_PRESET hidden
  INSTALL_RPATH "$ORIGIN;${CUDAToolkit_LIBRARY_DIR};${wheels}"
  LIBRARY_OUTPUT_DIRECTORY ${RANDLEARN_PACKAGE_DIR}/lib)
install(TARGETS randlearn_cuda DESTINATION ${RANDLEARN_PRIVATE_LIBDIR})
