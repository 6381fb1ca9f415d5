file(GLOB_RECURSE USQL_RUNTIME_SOURCES CONFIGURE_DEPENDS *.cpp)
list(FILTER USQL_RUNTIME_SOURCES EXCLUDE REGEX "/runtime/remote/[^/]*$")
add_library(usql_runtime STATIC ${USQL_RUNTIME_SOURCES})
usql_precompile_headers(usql_runtime optimised)
include(profile/Page.cmake)

# Jobs are static, so these are the archives.
find_library(USQL_ZLIB_ARCHIVE libz.a REQUIRED)
find_library(USQL_DEFLATE_ARCHIVE libdeflate.a REQUIRED)
find_library(USQL_ZSTD_ARCHIVE libzstd.a REQUIRED)
target_link_libraries(usql_runtime PUBLIC usql_stdlib ${USQL_ZLIB_ARCHIVE} ${USQL_DEFLATE_ARCHIVE} ${USQL_ZSTD_ARCHIVE})

# For JSON, XML, Avro and Parquet; for a job's own line tables; and for the catalog.
set(document_archives libboost_json.a libexpat.a libpugixml.a libavro.a libjansson.a liblzma.a
                      liblz4.a libbrotlienc.a libbrotlidec.a libbrotlicommon.a libsqlite3.a libxxhash.a
                      ${USQL_BACKTRACE_ARCHIVE})
target_link_libraries(usql_runtime PUBLIC ${document_archives} usql_snappy ${USQL_ISAL_ARCHIVE})
add_dependencies(usql_runtime usql_isal)
set_source_files_properties(io/compression.cpp PROPERTIES COMPILE_OPTIONS "-isystem;${USQL_CODEC_SOURCES}/libisal/include")
set(USQL_DOCUMENT_ARCHIVES ${document_archives} PARENT_SCOPE)

# Object stores. Only the jobs that can reach one link this, and with it the system's libcurl and OpenSSL.
file(GLOB USQL_REMOTE_SOURCES CONFIGURE_DEPENDS remote/*.cpp)
add_library(usql_remote STATIC ${USQL_REMOTE_SOURCES})
usql_precompile_headers(usql_remote optimised)
target_link_libraries(usql_remote PUBLIC usql_runtime curl crypto)
