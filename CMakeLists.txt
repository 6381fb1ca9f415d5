cmake_minimum_required(VERSION 4.4)

# Jobs inline bitcode that this build produces, so one Clang release compiles everything.
set(USQL_LLVM_VERSION 22)
set(CMAKE_C_COMPILER clang-${USQL_LLVM_VERSION} CACHE STRING "")
set(CMAKE_CXX_COMPILER clang++-${USQL_LLVM_VERSION} CACHE STRING "")
set(CMAKE_BUILD_TYPE Release CACHE STRING "")
set(CMAKE_CXX_FLAGS_RELEASE "-O2" CACHE STRING "")
include(cmake/Gcc.cmake)

project(usqlc VERSION 0.1.0 LANGUAGES C CXX)

include(cmake/Settings.cmake)
include(cmake/Precompiled.cmake)
include(cmake/Llvm.cmake)
include(cmake/Codecs.cmake)
enable_testing()

add_subdirectory(stdlib)
add_subdirectory(runtime)
add_subdirectory(frontend)
add_subdirectory(codegen)
add_subdirectory(tools)
add_subdirectory(tests)
add_subdirectory(tests/packaging)

include(cmake/Install.cmake)
