# What every package build runs on the programs that it has made. These need no root, network or test library.
foreach(script cluster patching)
  add_test(NAME offline/${script} COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/${script}")
  set_tests_properties(offline/${script} PROPERTIES
    TIMEOUT 300 LABELS offline SKIP_RETURN_CODE 77 ENVIRONMENT "BERTH_BIN=${CMAKE_RUNTIME_OUTPUT_DIRECTORY}")
endforeach()
