add_subdirectory(cxx)
add_subdirectory(link)

# The work is done inside LLVM, so optimising the generators would only slow a clean build.
file(GLOB sources CONFIGURE_DEPENDS *.cpp backend/*.cpp expressions/*.cpp ir/*.cpp operators/*.cpp)
add_library(usql_codegen STATIC ${sources})
usql_precompile_headers(usql_codegen unoptimised)
target_link_libraries(usql_codegen PUBLIC usql_plan usql_runtime PRIVATE usql_code_behind usql_llvm)
target_compile_options(usql_codegen PRIVATE -O0)
