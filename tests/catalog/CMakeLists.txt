# Status 77 says that DuckDB cannot be installed.
foreach(name IN ITEMS changes commits filters stored)
  add_test(NAME catalog_${name} COMMAND python3 -B ${CMAKE_CURRENT_SOURCE_DIR}/${name}_test.py $<TARGET_FILE:usqlc>)
  set_tests_properties(catalog_${name} PROPERTIES SKIP_RETURN_CODE 77 LABELS catalog)
endforeach()
