add_test(NAME packaging COMMAND python3 ${CMAKE_CURRENT_SOURCE_DIR}/install_test.py)
set_tests_properties(packaging PROPERTIES ENVIRONMENT USQL_BUILD_FOLDER=${PROJECT_BINARY_DIR})
