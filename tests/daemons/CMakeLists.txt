add_executable(berth-cluster-tests
  accounting_test.cpp
  commands_test.cpp
  config_test.cpp
  import_test.cpp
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
  berth_commands berth_controller_core berth_plugin_runner berth_rollout berth_roster berth_simulator berth_step berth_store berth_test_support GTest::gmock_main)

# Under a sanitizer, patches of the far larger programs take minutes to make, and seconds to install.
set(timeout 300)
set(step_timeout 4)
if(WITH_SANITIZERS OR WITH_THREAD_SANITIZER)
  set(timeout 1800)
  set(step_timeout 20)
endif()
gtest_discover_tests(berth-cluster-tests PROPERTIES TIMEOUT ${timeout} LABELS cluster)

add_dependencies(berth-cluster-tests berth-build cluster man-pages pam_berth patchinstall)

function(add_cluster_test name)
  add_test(NAME ${name} COMMAND ${ARGN})
  set_tests_properties(${name} PROPERTIES
    TIMEOUT ${timeout} LABELS cluster SKIP_RETURN_CODE 77
    ENVIRONMENT "BERTH_BIN=${CMAKE_RUNTIME_OUTPUT_DIRECTORY};BERTH_TEST_STEP_TIMEOUT=${step_timeout}")
endfunction()

foreach(script
    accounting/counters accounting/frequencies accounting/pages accounting/plugins accounting/profiles accounting/records accounting/usage
    as_root/cgroups as_root/failover as_root/full_disk as_root/logins as_root/partitions as_root/rollouts as_root/users
    foreign/lsf foreign/pbs
    like_slurm/arrays_and_dependencies like_slurm/batch like_slurm/control like_slurm/steps
    running/arrays running/help running/hooks running/interactive running/json running/limits running/mistakes running/mpi running/policies running/preemption
    running/private_cluster running/progress running/resources running/revisions running/rollouts
    surviving/bad_clients surviving/crashes surviving/records surviving/stress
    vnodes/alps vnodes/numa vnodes/procedure)
  add_cluster_test(${script} "${CMAKE_CURRENT_SOURCE_DIR}/${script}")
endforeach()

# The same again, with the job database in PostgreSQL.
set(with_postgres "${CMAKE_CURRENT_SOURCE_DIR}/with-postgres")
add_cluster_test(postgres/units "${with_postgres}" env BERTH_SEEDS=3 $<TARGET_FILE:berth-cluster-tests> --gtest_filter=Stores.*:Simulated.*)
foreach(script
    accounting/records
    like_slurm/arrays_and_dependencies like_slurm/batch like_slurm/control like_slurm/steps
    running/arrays running/policies running/preemption running/revisions running/rollouts surviving/crashes vnodes/procedure)
  add_cluster_test(postgres/${script} "${with_postgres}" "${CMAKE_CURRENT_SOURCE_DIR}/${script}")
endforeach()

# Under a sanitizer, these take so much of the CPUs that a rollout beside them would time out.
if(WITH_SANITIZERS OR WITH_THREAD_SANITIZER)
  set_tests_properties(accounting/pages surviving/crashes surviving/stress postgres/surviving/crashes PROPERTIES RUN_SERIAL ON)
endif()
