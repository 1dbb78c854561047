add_library(berth_roster STATIC roster.cpp)
target_link_libraries(berth_roster PUBLIC berth_messages)

add_library(berth_step STATIC
  step/binding.cpp
  step/cgroup.cpp
  step/child.cpp
  step/keeper.cpp
  step/keeper_record.cpp
  step/kept_job.cpp
  step/node_environment.cpp
  step/pmi.cpp
  step/pmi_wire.cpp
  step/pmix.cpp
  step/sandbox.cpp
  step/task_streams.cpp
  step/tasks.cpp)
target_link_libraries(berth_step PUBLIC berth_wire)

add_library(berth_uplink STATIC uplink.cpp)
target_link_libraries(berth_uplink PUBLIC berth_wire)

add_executable(berth-agent agent.cpp hardware.cpp health.cpp keeper_pool.cpp main.cpp)
target_link_libraries(berth-agent PRIVATE berth_roster berth_step berth_uplink PkgConfig::hwloc)
set_target_properties(berth-agent PROPERTIES ENABLE_EXPORTS ON)
install(TARGETS berth-agent DESTINATION ${CMAKE_INSTALL_SBINDIR} COMPONENT cluster)

add_executable(berth-step step/main.cpp)
target_link_libraries(berth-step PRIVATE berth_step)
start_quickly(berth-step)
install(TARGETS berth-step DESTINATION ${PRIVATE_PROGRAMS} COMPONENT cluster)

add_executable(berth-pmix pmix/main.cpp)
target_link_libraries(berth-pmix PRIVATE berth_wire PkgConfig::pmix)
install(TARGETS berth-pmix DESTINATION ${PRIVATE_PROGRAMS} COMPONENT pmix)
