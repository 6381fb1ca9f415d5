add_library(usql_modules STATIC modules.cpp)
target_link_libraries(usql_modules PRIVATE usql_llvm)
target_compile_options(usql_modules PRIVATE -O0)

add_library(usql_marshal STATIC marshal.cpp marshal_rows.cpp resources.cpp)
target_link_libraries(usql_marshal PUBLIC usql_stdlib)

# The precompiled header is accepted only under the flags that it was built with.
set(flags -std=c++${CMAKE_CXX_STANDARD} ${USQL_GCC_FLAG} -O2 -fPIE -ffp-contract=off -fno-math-errno -DFMT_HEADER_ONLY
          -Xclang -fmodules-validate-system-headers)

set(headers ${CMAKE_ARCHIVE_OUTPUT_DIRECTORY}/include)
file(MAKE_DIRECTORY ${headers}/codegen/cxx)
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/stdlib ${headers}/stdlib SYMBOLIC)
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/stdlib/include/usql ${headers}/usql SYMBOLIC)
foreach(header marshal.h marshal_operators.h)
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/${header} ${headers}/codegen/cxx/${header} SYMBOLIC)
endforeach()
file(CONFIGURE OUTPUT ${headers}/precompiled.h CONTENT "#include <codegen/cxx/marshal_operators.h>\n")

set(pch ${CMAKE_ARCHIVE_OUTPUT_DIRECTORY}/marshal.pch)
# It knows our headers by a virtual path and without their times, so that an installation can be moved or copied.
# Clang 22 ignores its own -relocatable-pch.
set(root /usqlc/include)
set(overlay ${CMAKE_ARCHIVE_OUTPUT_DIRECTORY}/include.yaml)
file(CONFIGURE OUTPUT ${overlay} CONTENT [[{
  "version": 0, "overlay-relative": true, "use-external-names": false,
  "roots": [{"type": "directory-remap", "name": "@root@", "external-contents": "include"}]
}
]] @ONLY)
add_custom_command(
  OUTPUT ${pch}
  COMMAND ${USQL_CLANG} ${flags} -march=${USQL_DEFAULT_CPU} -vfsoverlay ${overlay} -isystem ${root}
          -Xclang -fno-pch-timestamp -fpch-instantiate-templates -x c++-header ${root}/precompiled.h -o ${pch}
  COMMAND ${USQL_CLANG} ${flags} -isystem ${headers} -M -MT ${pch} -MF marshal.d -x c++-header ${headers}/precompiled.h
  DEPFILE marshal.d
  COMMENT "Precompiling the header for code-behind")
add_custom_target(usql_pch DEPENDS ${pch})

add_library(usql_code_behind STATIC code_behind.cpp line_tables.cpp thunks.cpp)
list(JOIN flags "\",\"" flag_list)
target_compile_definitions(usql_code_behind PRIVATE "USQL_CODE_BEHIND_FLAGS=\"${flag_list}\"" USQL_HEADERS="${root}")
target_compile_options(usql_code_behind PRIVATE -O0)
usql_precompile_headers(usql_code_behind unoptimised)
target_link_libraries(usql_code_behind PRIVATE usql_cxx_reader usql_modules usql_process usql_runtime usql_clang)
add_dependencies(usql_code_behind usql_pch usql_marshal)
