# What `cmake --install` and CPack put under a prefix. usqlc finds the rest from its own path, so the layout is that of
# the build folder, and the prefix may move.

set_target_properties(usqlc-compile PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
install(TARGETS usqlc DESTINATION bin)
install(TARGETS usqlc-compile DESTINATION libexec)

# The other archives are parts of the compiler, which jobs do not link.
install(DIRECTORY ${CMAKE_ARCHIVE_OUTPUT_DIRECTORY}/ DESTINATION lib/usqlc FILES_MATCHING
        REGEX "/(libusql_(runtime|thunks|marshal|stdlib|remote|isal|snappy)\\.a|inline\\.bc|marshal\\.pch|include\\.yaml|job\\.ld)$"
        PATTERN include EXCLUDE)

# In the build folder, these are links into the sources.
set(headers lib/usqlc/include)
install(DIRECTORY stdlib DESTINATION ${headers} FILES_MATCHING PATTERN *.h)
install(DIRECTORY codegen/cxx DESTINATION ${headers}/codegen FILES_MATCHING PATTERN marshal*.h)
install(FILES ${CMAKE_ARCHIVE_OUTPUT_DIRECTORY}/include/precompiled.h DESTINATION ${headers})
# To `#pragma once`, a second copy would be another header.
file(CONFIGURE OUTPUT forward/usql.h CONTENT "#include <stdlib/include/usql/usql.h>\n")
install(FILES ${PROJECT_BINARY_DIR}/forward/usql.h DESTINATION ${headers}/usql)

include(CMakePackageConfigHelpers)
write_basic_package_version_file(usqlcConfigVersion.cmake COMPATIBILITY SameMinorVersion ARCH_INDEPENDENT)
install(FILES cmake/usqlcConfig.cmake ${PROJECT_BINARY_DIR}/usqlcConfigVersion.cmake DESTINATION lib/cmake/usqlc)

# These come from the compiler's own help, as it is installed, so that building the target usqlc is enough.
set(help ${PROJECT_BINARY_DIR}/help)
install(CODE "execute_process(COMMAND [[${PROJECT_SOURCE_DIR}/tools/packaging/from_help.py]] [[$<TARGET_FILE:usqlc>]]
                                      [[${help}]] COMMAND_ERROR_IS_FATAL ANY)")
install(FILES ${help}/usqlc.1.gz DESTINATION share/man/man1)
install(FILES ${help}/usqlc.bash DESTINATION share/bash-completion/completions RENAME usqlc)

install(DIRECTORY docs DESTINATION share/doc/usqlc)
install(FILES README.md CHANGELOG.md DESTINATION share/doc/usqlc)
install(FILES LICENSE DESTINATION share/doc/usqlc RENAME copyright)
install(FILES ${USQL_CODEC_SOURCES}/libisal/LICENSE DESTINATION share/doc/usqlc RENAME copyright-isa-l)
install(FILES ${USQL_CODEC_SOURCES}/snappy/COPYING DESTINATION share/doc/usqlc RENAME copyright-snappy)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The usqlc authors")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "ahead-of-time compiler for U-SQL")
set(CPACK_PACKAGE_DESCRIPTION "Compiles a U-SQL script and its C++ code-behind to one native executable.")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# For --sanitize, and for jobs that reach object stores and databases.
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "libclang-rt-${USQL_LLVM_VERSION}-dev, libcurl4, libssl3, libodbc2")
set(CPACK_USQL_SYSTEM_LISTS ${PROJECT_BINARY_DIR}/codegen/link/system_inputs.h ${PROJECT_BINARY_DIR}/codegen/cxx/marshal.d)
set(CPACK_PROJECT_CONFIG_FILE ${CMAKE_CURRENT_LIST_DIR}/DebianDepends.cmake)
include(CPack)
