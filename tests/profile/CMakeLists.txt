usql_add_test(profile_test SOURCES profile_test.cpp LIBRARIES usql_process usql_runtime)
add_dependencies(profile_test usqlc)

# It installs Chromium and gdb on first use. Status 77 says that it cannot.
add_test(NAME profile_viewers COMMAND python3 ${CMAKE_CURRENT_SOURCE_DIR}/viewers_test.py $<TARGET_FILE:usqlc>)
set_tests_properties(profile_viewers PROPERTIES SKIP_RETURN_CODE 77 LABELS interop)
