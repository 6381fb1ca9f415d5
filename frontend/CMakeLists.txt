add_subdirectory(diagnostics)
add_subdirectory(syntax)
add_subdirectory(cxx)
