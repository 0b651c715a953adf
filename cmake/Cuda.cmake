# Sets RANDLEARN_HAS_CUDA, and enables the language if there is a working nvcc.

set(RANDLEARN_HAS_CUDA FALSE)
if(NOT RANDLEARN_CUDA)
  return()
endif()

if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES)
  set(CMAKE_CUDA_ARCHITECTURES 80-real 90)  # newer cards compile the PTX of the last
endif()
include(CheckLanguage)
check_language(CUDA)
if(CMAKE_CUDA_COMPILER)
  find_package(CUDAToolkit 12 QUIET)
endif()
if(CMAKE_CUDA_COMPILER AND TARGET CUDA::cublas AND TARGET CUDA::cusolver)
  enable_language(CUDA)
  set(CMAKE_CUDA20_STANDARD_COMPILE_OPTION -std=c++20)  # which CMake learnt in 3.25.2
  set(CMAKE_CUDA20_EXTENSION_COMPILE_OPTION -std=c++20)
  set(RANDLEARN_HAS_CUDA TRUE)
else()
  message(STATUS "Building without CUDA, which needs nvcc 12 or later, cuBLAS and cuSOLVER")
endif()
