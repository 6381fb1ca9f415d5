# From stdlib/library.h: the table of declarations, the thunks as an archive and as bitcode, and the manual's page.

add_executable(usql_declare main.cpp page.cpp)
target_link_libraries(usql_declare PRIVATE usql_cxx_reader usql_table_format usql_modules usql_process usql_llvm)
target_compile_definitions(usql_declare PRIVATE USQL_GCC_FLAG="${USQL_GCC_FLAG}")
target_compile_options(usql_declare PRIVATE -O0)
set_target_properties(usql_declare PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

set(generated ${CMAKE_CURRENT_BINARY_DIR})
file(GLOB_RECURSE library_headers CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/stdlib/*.h
     ${PROJECT_SOURCE_DIR}/runtime/abi/*.h ${PROJECT_SOURCE_DIR}/runtime/formats/*.h ${PROJECT_SOURCE_DIR}/runtime/catalog/tables.h)
add_custom_command(
  OUTPUT library_table.cpp thunks.cpp library.md
  COMMAND usql_declare generate ${PROJECT_SOURCE_DIR} ${generated}
  DEPENDS usql_declare ${library_headers}
  COMMENT "Reading the standard library's declarations")
add_custom_target(usql_generated DEPENDS library_table.cpp thunks.cpp library.md)

add_library(usql_library_table STATIC library_table.cpp)
target_link_libraries(usql_library_table PRIVATE usql_table_format)
add_dependencies(usql_library_table usql_generated)

# These "objects" are bitcode. Vectorising waits until a job's processor is known. Generated code reads and writes
# the same memory under types of its own, so type-based aliasing is off.
file(GLOB inline_sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/runtime/inline/*.cpp)
add_library(usql_bitcode_parts OBJECT thunks.cpp ${inline_sources})
add_dependencies(usql_bitcode_parts usql_generated)
target_compile_options(usql_bitcode_parts PRIVATE -emit-llvm -O2 -g0 -fno-sanitize=all -fno-vectorize -fno-slp-vectorize
                                                  -fno-strict-aliasing -fno-math-errno)
set_target_properties(usql_bitcode_parts PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
set(bitcode $<TARGET_OBJECTS:usql_bitcode_parts>)
set(thunk_bitcode $<FILTER:${bitcode},INCLUDE,/thunks.cpp.o>)

add_custom_command(
  OUTPUT ${CMAKE_ARCHIVE_OUTPUT_DIRECTORY}/inline.bc
  COMMAND usql_declare merge ${CMAKE_ARCHIVE_OUTPUT_DIRECTORY}/inline.bc ${bitcode}
  DEPENDS usql_declare usql_bitcode_parts ${bitcode}
  COMMAND_EXPAND_LISTS
  COMMENT "Linking inline.bc")
add_custom_target(usql_bitcode ALL DEPENDS ${CMAKE_ARCHIVE_OUTPUT_DIRECTORY}/inline.bc)

# The archive is made from the optimised bitcode, which saves compiling the whole library twice.
add_custom_command(
  OUTPUT thunks.o
  COMMAND ${USQL_CLANG} -O1 -Xclang -disable-llvm-passes -fPIC -ffunction-sections -fdata-sections -c
          -x ir ${thunk_bitcode} -o thunks.o
  DEPENDS usql_bitcode_parts ${thunk_bitcode}
  COMMENT "Compiling the thunks")
add_library(usql_thunks STATIC ${generated}/thunks.o)
set_target_properties(usql_thunks PROPERTIES LINKER_LANGUAGE CXX)
target_link_libraries(usql_thunks PUBLIC usql_stdlib)

set(page ${PROJECT_SOURCE_DIR}/docs/library.md)
add_custom_target(update_library_page COMMAND ${CMAKE_COMMAND} -E copy library.md ${page} DEPENDS usql_generated)
# If this fails, build the target update_library_page.
add_test(NAME library_page_is_current COMMAND diff -u ${page} ${generated}/library.md)
