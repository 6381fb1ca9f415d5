add_library(usql_diagnostics STATIC diagnostics.cpp source.cpp)
