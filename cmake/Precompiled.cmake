# Reading the standard headers takes about half of the time of each source, so they are precompiled.
#
# CMake's own precompiled headers hold the build folder's path, which keeps ccache from serving a second checkout. These
# name only the system's files: their "source" is one too.

set(USQL_COMMON_HEADERS algorithm array atomic bit charconv chrono cmath condition_variable cstring deque functional map
                        memory mutex optional set span string unordered_map variant vector fmt/format.h)
list(TRANSFORM USQL_COMMON_HEADERS PREPEND "SHELL:-include ")
find_file(USQL_PLAIN_HEADER stdc-predef.h REQUIRED)
set_source_files_properties(${USQL_PLAIN_HEADER} PROPERTIES LANGUAGE CXX)
foreach(kind IN ITEMS optimised unoptimised)
  add_library(usql_${kind}_headers OBJECT EXCLUDE_FROM_ALL ${USQL_PLAIN_HEADER})
  target_compile_options(usql_${kind}_headers PRIVATE ${USQL_COMMON_HEADERS} -fpch-instantiate-templates
                                                      "SHELL:-Xclang -emit-pch -Xclang -fno-pch-timestamp")
  set_target_properties(usql_${kind}_headers PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
  # Ninja starts a library's sources without waiting for another library, but it waits for this.
  add_custom_target(usql_${kind}_ready DEPENDS usql_${kind}_headers $<TARGET_OBJECTS:usql_${kind}_headers>)
endforeach()
target_compile_options(usql_unoptimised_headers PRIVATE -O0)

# usql_precompile_headers(TARGET optimised|unoptimised), where the second is for a target that is built with -O0.
function(usql_precompile_headers target kind)
  add_dependencies(${target} usql_${kind}_ready)
  # Clang refuses them under an executable's -fPIE.
  target_compile_options(${target} PRIVATE -fPIC "SHELL:-include-pch '$<TARGET_OBJECTS:usql_${kind}_headers>'")
endfunction()
