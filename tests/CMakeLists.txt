# Debian's doctest includes <ciso646>, which warns that it is obsolete.
add_compile_options("-Wno-#warnings")

add_library(usql_test_main OBJECT support/main.cpp)

# usql_add_test(NAME SOURCES ... LIBRARIES ... [LABELS ...]): one doctest executable, run by CTest.
function(usql_add_test name)
  cmake_parse_arguments(TEST "" "" "SOURCES;LIBRARIES;LABELS" ${ARGN})
  add_executable(${name} ${TEST_SOURCES})
  target_link_libraries(${name} PRIVATE usql_test_main ${TEST_LIBRARIES})
  # Test bodies are long and cold: optimising them only slows the build.
  target_compile_options(${name} PRIVATE -O0)
  usql_precompile_headers(${name} unoptimised)
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
  add_test(NAME ${name} COMMAND ${name})
  set_tests_properties(${name} PROPERTIES LABELS "${TEST_LABELS}")
endfunction()

add_subdirectory(stdlib)
add_subdirectory(runtime)
add_subdirectory(remote)
add_subdirectory(frontend)
add_subdirectory(scripts)
add_subdirectory(profile)
add_subdirectory(catalog)
add_subdirectory(fuzz)

# pyarrow, DuckDB and Polars are installed on first use. Status 77 says that they cannot be.
add_test(NAME parquet_interop COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/interop/parquet_test.py --usqlc $<TARGET_FILE:usqlc>)
add_test(NAME queries_differential COMMAND python3 ${CMAKE_CURRENT_SOURCE_DIR}/differential/queries.py $<TARGET_FILE:usqlc>)
set_tests_properties(parquet_interop queries_differential PROPERTIES SKIP_RETURN_CODE 77 LABELS interop)
add_subdirectory(differential)
