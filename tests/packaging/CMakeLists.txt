add_test(NAME packaging/generated COMMAND "${CMAKE_COMMAND}" -DONLY_CHECK=ON -P "${PROJECT_SOURCE_DIR}/buildtools/cmake/WritePackaging.cmake")
add_test(NAME packaging/configure COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/configure")
add_test(NAME packaging/install COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/install" "${CMAKE_BINARY_DIR}")
