add_subdirectory(diagnostics)
add_subdirectory(syntax)
