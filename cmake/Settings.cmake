# Language level, warnings and sanitizers, for every target.

set(USQL_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined or thread")

set(CMAKE_CXX_STANDARD 23)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_COMPILE_WARNING_AS_ERROR ON)
set(CMAKE_LINKER_TYPE LLD)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/usqlc)

find_program(USQL_CCACHE ccache)
if(USQL_CCACHE)
  set(CMAKE_CXX_COMPILER_LAUNCHER ${CMAKE_COMMAND} -E env CCACHE_BASEDIR=${PROJECT_SOURCE_DIR}
                                  CCACHE_SLOPPINESS=pch_defines,time_macros ${USQL_CCACHE})
endif()

include_directories(${PROJECT_SOURCE_DIR})
# Debian has no static fmt, and jobs are static.
add_compile_definitions(FMT_HEADER_ONLY)
add_compile_options(-Wall -Wextra -Wno-missing-field-initializers -Wno-missing-designated-field-initializers
                    -ffp-contract=off -ffunction-sections -fdata-sections -fno-semantic-interposition)

if(USQL_SANITIZE)
  add_compile_options(-fsanitize=${USQL_SANITIZE} -fno-sanitize-recover=all -gline-tables-only -O1)
  add_link_options(-fsanitize=${USQL_SANITIZE})
endif()
