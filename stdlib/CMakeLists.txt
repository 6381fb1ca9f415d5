file(GLOB_RECURSE USQL_STDLIB_SOURCES CONFIGURE_DEPENDS *.cpp)
add_library(usql_stdlib STATIC ${USQL_STDLIB_SOURCES})
usql_precompile_headers(usql_stdlib optimised)

# Jobs are static, so these are the archives; the linker takes from them only what a script reaches.
find_library(USQL_PCRE2_ARCHIVE libpcre2-8.a REQUIRED)
find_library(USQL_ICU_ARCHIVE libicuuc.a REQUIRED)
find_library(USQL_ICU_DATA_ARCHIVE libicudata.a REQUIRED)
target_link_libraries(usql_stdlib PUBLIC ${USQL_PCRE2_ARCHIVE} ${USQL_ICU_ARCHIVE} ${USQL_ICU_DATA_ARCHIVE})
