usql_add_test(syntax_test SOURCES diagnostics_test.cpp syntax_test.cpp LIBRARIES usql_syntax)
