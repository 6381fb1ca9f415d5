add_library(usql_modules STATIC modules.cpp)
target_link_libraries(usql_modules PRIVATE usql_llvm)
target_compile_options(usql_modules PRIVATE -O0)

add_library(usql_marshal STATIC marshal.cpp marshal_rows.cpp resources.cpp)
target_link_libraries(usql_marshal PUBLIC usql_stdlib)

# The precompiled header is accepted only under the flags that it was built with.
set(flags -std=c++20 -O2 -fPIE -ffp-contract=off -fno-math-errno -DFMT_HEADER_ONLY -Xclang -fmodules-validate-system-headers)

set(headers ${CMAKE_ARCHIVE_OUTPUT_DIRECTORY}/include)
file(MAKE_DIRECTORY ${headers}/codegen/cxx)
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/stdlib ${headers}/stdlib SYMBOLIC)
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/stdlib/include/usql ${headers}/usql SYMBOLIC)
foreach(header marshal.h marshal_operators.h)
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/${header} ${headers}/codegen/cxx/${header} SYMBOLIC)
endforeach()
file(CONFIGURE OUTPUT ${headers}/precompiled.h CONTENT "#include <codegen/cxx/marshal_operators.h>\n")

set(pch ${CMAKE_ARCHIVE_OUTPUT_DIRECTORY}/marshal.pch)
# It names our headers relative to their folder and without their times, so that an installation can be moved or copied.
# Clang also records that folder, and this spelling of it keeps the build folder's path out.
file(RELATIVE_PATH root ${CMAKE_BINARY_DIR} ${headers})
set(root /proc/self/cwd/${root})
add_custom_command(
  OUTPUT ${pch}
  COMMAND ${USQL_CLANG} ${flags} -march=${USQL_DEFAULT_CPU} -isystem ${root} -Xclang -isysroot -Xclang ${root}
          -Xclang -relocatable-pch -Xclang -fno-pch-timestamp -fpch-instantiate-templates
          -MD -MF ${CMAKE_CURRENT_BINARY_DIR}/marshal.d -x c++-header ${root}/precompiled.h -o ${pch}
  WORKING_DIRECTORY ${CMAKE_BINARY_DIR}
  DEPFILE marshal.d
  COMMENT "Precompiling the header for code-behind")
add_custom_target(usql_pch DEPENDS ${pch})

add_library(usql_code_behind STATIC code_behind.cpp line_tables.cpp thunks.cpp)
list(JOIN flags "\",\"" flag_list)
target_compile_definitions(usql_code_behind PRIVATE "USQL_CODE_BEHIND_FLAGS=\"${flag_list}\"")
target_compile_options(usql_code_behind PRIVATE -O0)
target_link_libraries(usql_code_behind PRIVATE usql_cxx_reader usql_modules usql_process usql_runtime usql_clang)
add_dependencies(usql_code_behind usql_pch usql_marshal)
