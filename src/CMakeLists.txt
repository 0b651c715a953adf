file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX /backend/cuda/)
add_library(randlearn STATIC)
add_library(randlearn::randlearn ALIAS randlearn)
target_compile_features(randlearn PUBLIC cxx_std_20)
target_include_directories(randlearn PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
                           $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)

# What code inside the project needs in order to include the headers under src/.
add_library(randlearn_internal INTERFACE)
target_include_directories(randlearn_internal INTERFACE ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(randlearn_internal INTERFACE fmt::fmt nlohmann_json::nlohmann_json)

target_include_directories(randlearn SYSTEM PRIVATE ${RANDOM123_INCLUDE_DIR})
target_link_libraries(randlearn PRIVATE $<BUILD_INTERFACE:randlearn_internal> $<BUILD_INTERFACE:randlearn_blas>
                      $<INSTALL_INTERFACE:${RANDLEARN_INSTALLED_BLAS}> fmt::fmt hwy::hwy hwy::hwy_contrib ZLIB::ZLIB
                      Threads::Threads ICU::i18n ICU::uc $<BUILD_INTERFACE:Spectra::Spectra> ${CMAKE_DL_LIBS})
target_compile_options(randlearn PRIVATE $<$<COMPILE_LANGUAGE:CXX>:-fno-math-errno>)

# The kernels keep vectors in arrays, which scalable vector types do not allow.
string(JOIN | skipped HWY_SVE HWY_SVE2 HWY_SVE_256 HWY_SVE2_128 HWY_RVV ${RANDLEARN_SKIPPED_SIMD})
target_compile_definitions(randlearn_internal INTERFACE "HWY_DISABLED_TARGETS=(${skipped})")
# On x86, GCC interleaves independent chains of operations only on request.
set_source_files_properties(backend/cpu/echo_kernel.cpp PROPERTIES
  COMPILE_OPTIONS "$<$<CXX_COMPILER_ID:GNU>:-fschedule-insns;-fsched-pressure>")
# Comparisons of floats vectorise only if they may not trap.
set_source_files_properties(features/draw_boxes.cpp PROPERTIES
  COMPILE_OPTIONS "-fno-trapping-math;-fopenmp-simd")
# Under their own names, the linker could mix these with a program's copies that have other settings.
set_source_files_properties(features/reservoir/spectral.cpp PROPERTIES
  COMPILE_DEFINITIONS "Eigen=RandlearnEigen;Spectra=RandlearnSpectra;EIGEN_MPL2_ONLY")
set_source_files_properties(model/info.cpp PROPERTIES
  COMPILE_DEFINITIONS RANDLEARN_VERSION="${PROJECT_VERSION}")
set_source_files_properties(backend/backend.cpp PROPERTIES
  COMPILE_DEFINITIONS RANDLEARN_HAS_CUDA=$<BOOL:${RANDLEARN_HAS_CUDA}>)

# Adds the remaining sources whose paths under src/ match, with the flags that follow.
function(take pattern)
  set(taken ${sources})
  list(FILTER taken INCLUDE REGEX "/src/(${pattern})")
  list(REMOVE_ITEM sources ${taken})
  set(sources ${sources} PARENT_SCOPE)
  randlearn_sources(randlearn ${taken} OPTIONS ${ARGN})
endfunction()

# These have no hot loops, and compile in half the time when they are optimised for size. No file that
# calls a numerical template such as `dot` belongs here, since the linker may give its copy to all.
set(plumbing "report/|fit/files/|methods/(tradeoff/.*|.*/options|forecast/(future|remarks|tables))\\.cpp|core/(option|shared_|safet)|(model|fit|methods)/.*file\\.cpp|model/(envelope|migration)|features/layer_map")
if(RANDLEARN_FUZZ)
  # The fuzzers follow the code that reads files. Counting in the kernels would only slow them.
  take("backend/|features/projection/|linalg/|random/|readout/")
  take("${plumbing}|core/|data/|features/|model/" -fsanitize=fuzzer-no-link)
  # Instrumented code is slow to optimise, and the fits and methods leave most loops to the above.
  take(".*" -O0 -fsanitize=fuzzer-no-link)
else()
  take("${plumbing}" $<$<CONFIG:Release>:-Os>)
  take(".*")
endif()

if(RANDLEARN_HAS_CUDA)
  add_subdirectory(backend/cuda)
endif()
