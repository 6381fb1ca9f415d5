file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(usql_check STATIC ${sources})
usql_precompile_headers(usql_check unoptimised)
target_link_libraries(usql_check PUBLIC usql_plan usql_syntax PRIVATE usql_runtime usql_stdlib)
# Checking a script takes milliseconds even so, and optimising this code would take minutes of every clean build.
target_compile_options(usql_check PRIVATE -O0)
