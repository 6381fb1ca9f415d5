add_library(usql_cxx_reader STATIC code_behind_reader.cpp globals.cpp library_reader.cpp operators.cpp reader.cpp type_names.cpp)
target_link_libraries(usql_cxx_reader PRIVATE usql_clang)
# The time goes to Clang's own libraries, and its headers are slow to optimise.
target_compile_options(usql_cxx_reader PRIVATE -O0)
usql_precompile_headers(usql_cxx_reader unoptimised)

# tools/declare generates the table itself, as usql_library_table.
add_library(usql_table_format STATIC table.cpp)
