foreach(guide admin release user)
  add_test(NAME guides/${guide} COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/${guide}")
  set_tests_properties(guides/${guide} PROPERTIES TIMEOUT 600 ENVIRONMENT "BERTH_BIN=${CMAKE_RUNTIME_OUTPUT_DIRECTORY}")
endforeach()
