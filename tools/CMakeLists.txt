add_subdirectory(declare)
add_subdirectory(usqlc)
