# Each .usql file under this folder is a test; script_test.cpp describes their form.
add_executable(script_test script_test.cpp)
target_link_libraries(script_test PRIVATE usql_test_main usql_process)
target_compile_options(script_test PRIVATE -O0)
set_target_properties(script_test PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
add_dependencies(script_test usqlc)

file(GLOB_RECURSE scripts CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.usql)
foreach(script IN LISTS scripts)
  add_test(NAME ${script} COMMAND script_test)
  set_tests_properties(${script} PROPERTIES LABELS scripts ENVIRONMENT USQL_SCRIPT=${CMAKE_CURRENT_SOURCE_DIR}/${script})
endforeach()

usql_add_test(driver_test SOURCES driver_test.cpp LIBRARIES usql_process)
target_compile_definitions(driver_test PRIVATE USQL_SOURCE_DIR="${PROJECT_SOURCE_DIR}" USQL_CLANG="${USQL_CLANG}" USQL_AR="${CMAKE_AR}")
add_dependencies(driver_test usqlc)

usql_add_test(formats_test SOURCES formats_test.cpp LIBRARIES usql_process)
add_dependencies(formats_test usqlc)

usql_add_test(user_operators_test SOURCES operators_test.cpp LIBRARIES usql_process)
target_compile_definitions(user_operators_test PRIVATE USQL_SOURCE_DIR="${PROJECT_SOURCE_DIR}" USQL_GCC="${USQL_GCC}")
add_dependencies(user_operators_test usqlc)
