usql_add_test(stdlib_test
  SOURCES collections_test.cpp misc_test.cpp numbers_test.cpp regex_test.cpp text_test.cpp time_test.cpp
  LIBRARIES usql_stdlib)
