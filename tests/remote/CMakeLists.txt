# What needs no server. `tools/test remote` runs the rest.
usql_add_test(remote_test SOURCES remote_test.cpp LIBRARIES usql_remote)
