# Run by CPack. Besides its shared libraries, usqlc depends on whichever packages own the linker, the archives that go
# into jobs, and the headers that code-behind includes.

foreach(list IN LISTS CPACK_USQL_SYSTEM_LISTS)
  file(READ ${list} text)
  string(REGEX MATCHALL "[\" ]/(usr|lib)/[^\" \n]+" paths "${text}")
  foreach(path IN LISTS paths)
    string(SUBSTRING ${path} 1 -1 path)
    cmake_path(NORMAL_PATH path)
    list(APPEND files ${path})
  endforeach()
endforeach()

# dpkg knows a file by one of its names only, so those that it cannot find are passed over.
execute_process(COMMAND dpkg-query --search ${files} OUTPUT_VARIABLE owners ERROR_QUIET)
string(REGEX MATCHALL "\n[a-z0-9.+-]+:" packages "\n${owners}")
if(NOT packages)
  message(FATAL_ERROR "No Debian package owns the files that jobs are linked with")
endif()
list(TRANSFORM packages REPLACE "[\n:]" "")
list(REMOVE_DUPLICATES packages)
list(SORT packages)
list(JOIN packages ", " CPACK_DEBIAN_PACKAGE_DEPENDS)
