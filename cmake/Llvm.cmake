# LLVM and Clang, as the INTERFACE targets usql_llvm and usql_clang. Both are shared libraries.

find_program(USQL_LLVM_CONFIG llvm-config-${USQL_LLVM_VERSION} REQUIRED)
execute_process(COMMAND ${USQL_LLVM_CONFIG} --prefix OUTPUT_VARIABLE USQL_LLVM_PREFIX
                OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)

find_library(USQL_LLVM_LIBRARY LLVM-${USQL_LLVM_VERSION} PATHS ${USQL_LLVM_PREFIX}/lib NO_DEFAULT_PATH REQUIRED)
find_library(USQL_CLANG_LIBRARY clang-cpp PATHS ${USQL_LLVM_PREFIX}/lib NO_DEFAULT_PATH REQUIRED)
find_program(USQL_CLANG clang++ PATHS ${USQL_LLVM_PREFIX}/bin NO_DEFAULT_PATH REQUIRED)
find_program(USQL_LLD ld.lld PATHS ${USQL_LLVM_PREFIX}/bin NO_DEFAULT_PATH REQUIRED)

add_library(usql_llvm INTERFACE)
target_include_directories(usql_llvm SYSTEM INTERFACE ${USQL_LLVM_PREFIX}/include)
target_link_libraries(usql_llvm INTERFACE ${USQL_LLVM_LIBRARY})

add_library(usql_clang INTERFACE)
target_link_libraries(usql_clang INTERFACE ${USQL_CLANG_LIBRARY} usql_llvm)
target_compile_definitions(usql_clang INTERFACE USQL_CLANG="${USQL_CLANG}")

# What jobs are built for unless --cpu says otherwise.
set(USQL_DEFAULT_CPU x86-64-v3)
