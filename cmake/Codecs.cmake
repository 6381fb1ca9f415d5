# Two libraries that are compiled from Debian's sources. It ships no archive of ISA-L, which inflates three times as fast
# as zlib; and Snappy is up to twice as fast when Clang compiles it.

set(USQL_CODEC_SOURCES ${PROJECT_BINARY_DIR}/sources CACHE PATH "Has the folders libisal and snappy, or gets them")
execute_process(COMMAND ${PROJECT_SOURCE_DIR}/tools/fetch-sources ${USQL_CODEC_SOURCES} libisal snappy
                COMMAND_ERROR_IS_FATAL ANY)

# One generated header comes from libsnappy-dev.
set(snappy_files snappy.cc snappy-c.cc snappy-sinksource.cc snappy-stubs-internal.cc)
list(TRANSFORM snappy_files PREPEND ${USQL_CODEC_SOURCES}/snappy/)
add_library(usql_snappy STATIC ${snappy_files})
target_compile_definitions(usql_snappy PRIVATE NDEBUG HAVE_BUILTIN_CTZ HAVE_BUILTIN_EXPECT HAVE_ATTRIBUTE_ALWAYS_INLINE)
target_compile_options(usql_snappy PRIVATE -w -O3 -fno-sanitize=all)

find_program(USQL_MAKE make REQUIRED)
find_program(USQL_NASM nasm REQUIRED)
set(USQL_ISAL_ARCHIVE ${CMAKE_ARCHIVE_OUTPUT_DIRECTORY}/libusql_isal.a)
set(isal_sources ${USQL_CODEC_SOURCES}/libisal)
# make gets only relative paths, since it would split others at their spaces.
add_custom_command(
  OUTPUT ${USQL_ISAL_ARCHIVE}
  COMMAND ${CMAKE_COMMAND} -E copy_directory ${isal_sources} isal
  COMMAND ${USQL_MAKE} --silent -C isal -f Makefile.unx lib "units=igzip crc" CC=${CMAKE_C_COMPILER} "CFLAGS_=-w -fPIC"
          have_threads=n
  COMMAND ${CMAKE_COMMAND} -E copy isal/bin/isa-l.a ${USQL_ISAL_ARCHIVE}
  DEPENDS ${isal_sources}/include/igzip_lib.h
  VERBATIM)
add_custom_target(usql_isal DEPENDS ${USQL_ISAL_ARCHIVE})
