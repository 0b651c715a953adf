# Compiling sources in batches takes about a third of the time. batches.py decides which go together.

# Adds the sources to the target. One that has flags of its own is compiled alone. Flags after
# OPTIONS are for these sources only.
function(randlearn_sources target)
  cmake_parse_arguments(given "" "" OPTIONS ${ARGN})
  set(alone ${given_UNPARSED_ARGUMENTS})
  set(plain "")
  foreach(source ${given_UNPARSED_ARGUMENTS})
    get_property(options SOURCE ${source} PROPERTY COMPILE_OPTIONS SET)
    get_property(definitions SOURCE ${source} PROPERTY COMPILE_DEFINITIONS SET)
    if(RANDLEARN_BATCHES AND Python_FOUND AND NOT options AND NOT definitions)
      list(REMOVE_ITEM alone ${source})
      list(APPEND plain ${source})
    endif()
  endforeach()
  set(batches "")
  if(plain)
    set(script ${PROJECT_SOURCE_DIR}/cmake/batches.py)
    execute_process(COMMAND ${Python_EXECUTABLE} ${script} ${RANDLEARN_BATCHES} ${PROJECT_BINARY_DIR}/batches
                            ${PROJECT_SOURCE_DIR} ${plain}
                    OUTPUT_VARIABLE batches COMMAND_ERROR_IS_FATAL ANY)
    # An edit may bring a name that clashes.
    file(GLOB_RECURSE headers *.h)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${script} ${plain} ${headers})
  endif()
  target_sources(${target} PRIVATE ${batches} ${alone})
  set_property(SOURCE ${batches} ${alone} APPEND PROPERTY COMPILE_OPTIONS ${given_OPTIONS})
  # GCC takes a file in a batch for a header, and would judge its unnamed namespace as one.
  target_compile_options(${target} PRIVATE
    "$<$<COMPILE_LANG_AND_ID:CXX,GNU>:-Wno-subobject-linkage;-Wunused-const-variable=2>")
endfunction()
