add_library(usql_syntax STATIC
  lexer.cpp
  literals.cpp
  parse_catalog.cpp
  parse_expression.cpp
  parse_lambda.cpp
  parse_primary.cpp
  parse_query.cpp
  parse_statement.cpp
  parser.cpp)
usql_precompile_headers(usql_syntax optimised)
target_link_libraries(usql_syntax PUBLIC usql_diagnostics PRIVATE icuuc)
