foreach(name IN ITEMS expressions_test expressions_code_test)
  add_test(NAME ${name} COMMAND python3 -B ${CMAKE_CURRENT_SOURCE_DIR}/${name}.py $<TARGET_FILE:usqlc>)
  set_tests_properties(${name} PROPERTIES LABELS differential)
endforeach()
