# The start-up objects and archives of a static executable, wherever this system keeps them.
function(usql_find_link_inputs variable)
  foreach(name IN LISTS ARGN)
    set(path ${name})
    if(NOT IS_ABSOLUTE ${name})
      execute_process(COMMAND ${USQL_CLANG} ${USQL_GCC_FLAG} -print-file-name=${name} OUTPUT_VARIABLE path
                      OUTPUT_STRIP_TRAILING_WHITESPACE)
    endif()
    if(NOT IS_ABSOLUTE "${path}")
      message(FATAL_ERROR "Jobs need ${name}; tools/build installs the package that has it")
    endif()
    file(REAL_PATH ${path} path)
    string(APPEND quoted "\"${path}\", ")
  endforeach()
  set(${variable} ${quoted} PARENT_SCOPE)
endfunction()

# crtbeginT.o would walk every unwinding table at the start, which --eh-frame-hdr makes needless.
usql_find_link_inputs(USQL_FIRST_OBJECTS crt1.o crti.o crtbegin.o)
usql_find_link_inputs(USQL_LAST_OBJECTS crtend.o crtn.o)
usql_find_link_inputs(USQL_LIBRARY_ARCHIVES ${USQL_DOCUMENT_ARCHIVES}
                      libpcre2-8.a libicuuc.a libicudata.a libdeflate.a libz.a libzstd.a)
usql_find_link_inputs(USQL_SYSTEM_ARCHIVES libstdc++.a libm.a libgcc.a libgcc_eh.a libc.a)
# A job that reaches a store or a database shares the C library with the system libraries that it loads.
usql_find_link_inputs(USQL_SHARED_C_LIBRARY libstdc++.a libgcc.a libgcc_eh.a libm.so libc.so)

# Where GCC was built for an older C library, its own refer weakly to the functions of threads. That takes nothing from
# libc.a, so a job would call a null pointer, or leave out its locks.
execute_process(COMMAND ${USQL_LLVM_PREFIX}/bin/llvm-nm --undefined-only libstdc++.a libgcc_eh.a
                WORKING_DIRECTORY ${USQL_GCC_FOLDER} OUTPUT_VARIABLE references ERROR_QUIET COMMAND_ERROR_IS_FATAL ANY)
string(REGEX MATCHALL " w (_*pthread|sched)_[a-z_]+" references "${references}")
list(REMOVE_DUPLICATES references)
list(TRANSFORM references REPLACE " w (.+)" "\"--undefined=\\1\", ")
list(JOIN references "" USQL_THREAD_FUNCTIONS)

# GCC's libraries may carry debugging information, which would be three quarters of a job.
file(CONFIGURE OUTPUT ${CMAKE_ARCHIVE_OUTPUT_DIRECTORY}/job.ld CONTENT [[
SECTIONS { /DISCARD/ : { */libstdc++.a:*(.debug_*) */libgcc*.a:*(.debug_*) } } INSERT AFTER .comment;
]])

configure_file(system_inputs.h.in system_inputs.h @ONLY)

add_library(usql_process STATIC depfile.cpp installation.cpp process.cpp)

add_library(usql_link STATIC link.cpp)
target_include_directories(usql_link PRIVATE ${PROJECT_BINARY_DIR})
target_link_libraries(usql_link PUBLIC usql_process)
add_dependencies(usql_link usql_remote)
