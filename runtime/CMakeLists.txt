file(GLOB_RECURSE runtime_sources CONFIGURE_DEPENDS *.cpp)
add_library(usql_runtime STATIC ${runtime_sources})
