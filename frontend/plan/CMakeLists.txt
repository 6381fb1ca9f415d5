file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(usql_plan STATIC ${sources})
target_link_libraries(usql_plan PUBLIC usql_typed usql_syntax PRIVATE usql_stdlib)
target_compile_options(usql_plan PRIVATE -O0)
