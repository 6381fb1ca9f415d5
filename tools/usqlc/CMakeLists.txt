# usqlc is two programs, so that a cached `run` does not wait for LLVM and Clang to load.

add_library(usql_options STATIC options.cpp)
target_compile_definitions(usql_options PRIVATE USQL_VERSION="${PROJECT_VERSION}" USQL_DEFAULT_CPU="${USQL_DEFAULT_CPU}")
target_compile_options(usql_options PRIVATE -O0)

add_executable(usqlc cache.cpp catalog_command.cpp main.cpp)
target_link_libraries(usqlc PRIVATE usql_options usql_process usql_syntax usql_runtime)
add_dependencies(usqlc usqlc-compile)

add_executable(usqlc-compile compile.cpp)
set_target_properties(usqlc-compile PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/libexec ENABLE_EXPORTS ON)
target_link_libraries(usqlc-compile PRIVATE usql_options usql_check usql_codegen usql_syntax usql_code_behind usql_link usql_llvm)
# Constants are evaluated by generated code in this process, which may call anything in the library. Naming the shared
# ICU first keeps its 30 MB of data out of the executable.
target_link_libraries(usqlc-compile PRIVATE usql_library_table icuuc icudata
                      -Wl,--whole-archive $<TARGET_FILE:usql_thunks> $<TARGET_FILE:usql_stdlib> $<TARGET_FILE:usql_runtime> -Wl,--no-whole-archive usql_thunks)
add_dependencies(usqlc-compile usql_bitcode usql_runtime)
