# libFuzzer targets, one for each *_fuzz.cpp. They need a build folder of their own:
#
#   cmake -S . -B build-fuzz -G Ninja -DUSQL_FUZZ=ON -DUSQL_SANITIZE=address,undefined,fuzzer-no-link
#   ninja -C build-fuzz dates_fuzz parquet_fuzz script_fuzz text_fuzz
#   tests/interop/parquet_test.py --samples corpus && build-fuzz/bin/parquet_fuzz -max_total_time=600 corpus
option(USQL_FUZZ "Build the libFuzzer targets" OFF)

file(GLOB sources CONFIGURE_DEPENDS *_fuzz.cpp)
foreach(source IN LISTS sources)
  get_filename_component(name ${source} NAME_WE)
  if(USQL_FUZZ)
    add_executable(${name} ${source})
    target_link_libraries(${name} PRIVATE usql_runtime usql_syntax)
    target_link_options(${name} PRIVATE -fsanitize=fuzzer)
  else()
    # Never built, but clang-tidy learns from it how to read the file.
    add_library(${name} OBJECT EXCLUDE_FROM_ALL ${source})
  endif()
endforeach()
if(USQL_FUZZ)
  target_sources(text_fuzz PRIVATE ../runtime/harness.cpp)
endif()
