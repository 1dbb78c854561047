add_library(berth_roster STATIC roster.cpp)
target_link_libraries(berth_roster PUBLIC berth_messages)

add_library(berth_step STATIC
  step/binding.cpp
  step/cgroup.cpp
  step/child.cpp
  step/job_claim.cpp
  step/job_clock.cpp
  step/keeper.cpp
  step/keeper_record.cpp
  step/kept_job.cpp
  step/machine_call.cpp
  step/memory_watch.cpp
  step/metering/exit.cpp
  step/metering/gatherer_link.cpp
  step/metering/job_meter.cpp
  step/metering/node_tally.cpp
  step/metering/profile_feed.cpp
  step/metering/step_meter.cpp
  step/metering/task_tally.cpp
  step/node_environment.cpp
  step/pmi.cpp
  step/pmi_wire.cpp
  step/pmix.cpp
  step/sandbox.cpp
  step/task_streams.cpp
  step/tasks.cpp
  step/vfork_thread.cpp)
target_link_libraries(berth_step PUBLIC berth_wire)

add_library(berth_enrolment STATIC enrolment.cpp)
target_link_libraries(berth_enrolment PUBLIC berth_wire)

add_executable(berth-agent agent.cpp gathering.cpp hardware.cpp health.cpp keeper_pool.cpp lanes.cpp list_vnodes.cpp main.cpp surveyor.cpp)
target_link_libraries(berth-agent PRIVATE berth_enrolment berth_renewal berth_roster berth_step PkgConfig::hwloc)
install_daemon(berth-agent agent)

add_executable(berth-step step/main.cpp)
target_link_libraries(berth-step PRIVATE berth_step)
start_quickly(berth-step)
install_program(berth-step ${PRIVATE_PROGRAMS} agent)

if(WITH_PMIX)
  pkg_check_modules(pmix REQUIRED IMPORTED_TARGET pmix)
  # Debian's pmix.pc asks for a search path that its library has no need of.
  if(pmix_PREFIX MATCHES ^/usr/lib)
    set_property(TARGET PkgConfig::pmix PROPERTY INTERFACE_LINK_OPTIONS "")
  endif()
  add_executable(berth-pmix pmix/main.cpp)
  target_link_libraries(berth-pmix PRIVATE berth_wire PkgConfig::pmix)
  install_program(berth-pmix ${PRIVATE_PROGRAMS} pmix)
  add_dependencies(cluster berth-pmix)
endif()
