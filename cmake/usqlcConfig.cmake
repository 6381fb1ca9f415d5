# What find_package(usqlc) gives: the compiler as the target usqlc::usqlc, and a function that builds jobs with it.

if(CMAKE_VERSION VERSION_LESS 4.4)
  message(FATAL_ERROR "usql_add_job needs CMake 4.4 or later")
endif()
cmake_policy(PUSH)
cmake_policy(VERSION 4.4)

if(NOT TARGET usqlc::usqlc)
  file(REAL_PATH ${CMAKE_CURRENT_LIST_DIR} _usqlc_path)
  cmake_path(SET _usqlc_path NORMALIZE ${_usqlc_path}/../../../bin/usqlc)
  add_executable(usqlc::usqlc IMPORTED GLOBAL)
  set_target_properties(usqlc::usqlc PROPERTIES IMPORTED_LOCATION ${_usqlc_path})
  unset(_usqlc_path)
endif()

# usql_add_job(NAME SCRIPT file [CODE file ...] [INCLUDE_DIRECTORIES folder ...] [LIBRARIES library ...] [OPTIONS flag ...])
# adds the target NAME, which builds jobs/NAME in the current build folder; its property USQL_JOB is that path.
function(usql_add_job name)
  cmake_parse_arguments(PARSE_ARGV 1 JOB "" SCRIPT "CODE;INCLUDE_DIRECTORIES;LIBRARIES;OPTIONS")
  if(NOT JOB_SCRIPT OR JOB_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "usql_add_job(${name}) takes SCRIPT, and then CODE, INCLUDE_DIRECTORIES, LIBRARIES or OPTIONS")
  endif()
  set(job ${CMAKE_CURRENT_BINARY_DIR}/jobs/${name})
  file(MAKE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/jobs)

  # The depfile cannot name code-behind that is only written later.
  cmake_path(ABSOLUTE_PATH JOB_SCRIPT OUTPUT_VARIABLE script)
  string(REGEX REPLACE "[[*?]" "[\\0]" pattern "${script}.cpp")
  file(GLOB inputs CONFIGURE_DEPENDS "${pattern}")

  set(flags "")
  foreach(source IN LISTS JOB_CODE)
    list(APPEND flags --code ${source})
    cmake_path(ABSOLUTE_PATH source)
    list(APPEND inputs ${source})
  endforeach()
  foreach(folder IN LISTS JOB_INCLUDE_DIRECTORIES)
    list(APPEND flags -I ${folder})
  endforeach()
  foreach(library IN LISTS JOB_LIBRARIES)
    if(TARGET ${library})
      set(folders $<TARGET_PROPERTY:${library},INTERFACE_INCLUDE_DIRECTORIES>)
      list(APPEND flags "$<$<BOOL:${folders}>:-I$<JOIN:${folders},$<SEMICOLON>-I>>")
      get_target_property(type ${library} TYPE)
      if(NOT type STREQUAL INTERFACE_LIBRARY)
        list(APPEND flags -L $<TARGET_FILE_DIR:${library}> -l :$<TARGET_FILE_NAME:${library}>)
        list(APPEND inputs ${library})
      endif()
    else()
      list(APPEND flags -l ${library})
    endif()
  endforeach()

  # Relative paths stay so, which keeps the project's place out of the job.
  add_custom_command(
    OUTPUT ${job}
    COMMAND usqlc::usqlc build ${JOB_SCRIPT} -o ${job} --depfile ${job}.d ${flags} ${JOB_OPTIONS}
    WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
    DEPENDS usqlc::usqlc ${script} ${inputs}
    DEPFILE ${job}.d
    COMMENT "Building U-SQL job ${name}"
    COMMAND_EXPAND_LISTS VERBATIM)
  add_custom_target(${name} ALL DEPENDS ${job})
  set_target_properties(${name} PROPERTIES USQL_JOB ${job})
endfunction()

cmake_policy(POP)
