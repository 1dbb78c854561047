add_executable(berth-cluster-tests
  commands_test.cpp
  config_test.cpp
  model_test.cpp
  policy/limits_test.cpp
  policy/placement_test.cpp
  policy/preemption_test.cpp
  policy/priority_test.cpp
  policy/property_test.cpp
  policy/replay_test.cpp
  policy/reservation_test.cpp
  policy/world.cpp
  simulation/simulated_node.cpp
  simulation/simulation_test.cpp
  store_test.cpp)
target_link_libraries(berth-cluster-tests PRIVATE
  berth_commands berth_controller_core berth_roster berth_simulator berth_step berth_store berth_test_support GTest::gmock_main)
gtest_discover_tests(berth-cluster-tests PROPERTIES TIMEOUT 300 LABELS cluster)

add_dependencies(berth-cluster-tests cluster pam_berth)

foreach(script
    as_root/cgroups as_root/full_disk as_root/logins as_root/partitions as_root/users
    like_slurm/arrays_and_dependencies like_slurm/batch like_slurm/control like_slurm/steps
    running/arrays running/hooks running/interactive running/limits running/mpi running/policies running/preemption
    running/private_cluster running/resources
    surviving/bad_clients surviving/crashes surviving/records)
  add_test(NAME ${script} COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/${script}")
  set_tests_properties(${script} PROPERTIES
    TIMEOUT 300 LABELS cluster SKIP_RETURN_CODE 77 ENVIRONMENT "BERTH_BIN=${CMAKE_RUNTIME_OUTPUT_DIRECTORY};BERTH_SLURM=")
endforeach()
