if(EXISTS ${PROJECT_SOURCE_DIR}/stdlib/library.h)
  add_subdirectory(declare)
endif()
add_subdirectory(usqlc)
