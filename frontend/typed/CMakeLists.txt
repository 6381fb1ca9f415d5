add_library(usql_typed STATIC expression.cpp library.cpp type.cpp)
target_compile_options(usql_typed PRIVATE -O1)
