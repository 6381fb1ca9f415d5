usql_add_test(syntax_test SOURCES diagnostics_test.cpp syntax_test.cpp LIBRARIES usql_syntax)
usql_add_test(cxx_test SOURCES code_behind_test.cpp library_reader_test.cpp
              LIBRARIES usql_code_behind usql_cxx_reader usql_table_format usql_link usql_llvm)
target_compile_definitions(cxx_test PRIVATE USQL_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
