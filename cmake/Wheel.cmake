# Puts into the wheel the shared libraries that a bare system lacks, and the licences of all that is
# linked or compiled in. Blas.cmake adds OpenBLAS. The C and C++ run-time libraries and zlib stay
# the system's, as in any manylinux wheel.

# Unlike the newer RUNPATH, an RPATH also serves the libraries' own needs, such as ICU's data.
foreach(target randlearn_cli _core)
  target_link_options(${target} PRIVATE LINKER:--disable-new-dtags)
endforeach()

# A wheel cannot hold links, so each library is copied under the name by which it is asked for.
install(CODE "set(folder \"\${CMAKE_INSTALL_PREFIX}/${RANDLEARN_PRIVATE_LIBDIR}\")")
install(CODE [[
  file(GET_RUNTIME_DEPENDENCIES EXECUTABLES $<TARGET_FILE:randlearn_cli> MODULES $<TARGET_FILE:_core>
       PRE_INCLUDE_REGEXES "^lib(fmt|hwy|icu)" PRE_EXCLUDE_REGEXES "." RESOLVED_DEPENDENCIES_VAR libraries)
  foreach(library ${libraries})
    cmake_path(GET library FILENAME name)
    file(REAL_PATH ${library} content)
    file(INSTALL ${content} DESTINATION ${folder} RENAME ${name})
  endforeach()
]])

# These are where Debian and Ubuntu keep them. The notices cite the common licences by name.
set(licences ${SKBUILD_METADATA_DIR}/licenses)
foreach(name fmt hwy icu cli11 nlohmann-json3 eigen3 spectra random123)
  find_file(RANDLEARN_NOTICE_${name} copyright PATHS /usr/share/doc/lib${name}-dev /usr/share/doc/${name}-dev
            NO_DEFAULT_PATH)
  if(RANDLEARN_NOTICE_${name})
    file(REAL_PATH ${RANDLEARN_NOTICE_${name}} notice)
    install(FILES ${notice} DESTINATION ${licences} RENAME ${name}.txt)
  else()
    message(WARNING "The licence of ${name} was not found. Before you pass this wheel on, build it "
                    "with -DRANDLEARN_NOTICE_${name}=FILE.")
  endif()
endforeach()
install(FILES /usr/share/common-licenses/Apache-2.0 /usr/share/common-licenses/MPL-2.0 DESTINATION ${licences} OPTIONAL)
file(GLOB notice ${nanobind_DIR}/../../nanobind-*.dist-info/licenses/LICENSE)
install(FILES ${notice} DESTINATION ${licences} RENAME nanobind.txt)
# nanobind's hash map has its licence only at the top of each header.
file(READ ${nanobind_DIR}/../ext/robin_map/include/tsl/robin_map.h header)
string(REGEX REPLACE "\\*/.*" "*/\n" notice "${header}")
file(WRITE ${PROJECT_BINARY_DIR}/robin-map.txt "${notice}")
install(FILES ${PROJECT_BINARY_DIR}/robin-map.txt DESTINATION ${licences})
