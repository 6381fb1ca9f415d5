file(GLOB USQL_RUNTIME_TESTS CONFIGURE_DEPENDS *.cpp)
usql_add_test(runtime_test SOURCES ${USQL_RUNTIME_TESTS} LIBRARIES usql_runtime)

# These tests commit thousands of outputs, and on a disk most of their time would go to syncing.
if(IS_DIRECTORY /dev/shm)
  set_tests_properties(runtime_test PROPERTIES ENVIRONMENT TMPDIR=/dev/shm)
endif()
