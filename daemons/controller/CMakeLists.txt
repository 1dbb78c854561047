# It links no library that does I/O.
add_library(berth_controller_core STATIC
  core/accounting.cpp
  core/admission.cpp
  core/cluster.cpp
  core/core.cpp
  core/dependencies.cpp
  core/eligibility.cpp
  core/hosts.cpp
  core/job_control.cpp
  core/job_update.cpp
  core/lifecycle.cpp
  core/listing.cpp
  core/machines.cpp
  core/membership.cpp
  core/nodes.cpp
  core/parties.cpp
  core/preemption.cpp
  core/probe.cpp
  core/queue.cpp
  core/reconcile.cpp
  core/reservations.cpp
  core/restore.cpp
  core/steps.cpp
  core/waiters.cpp
  core/why.cpp)
target_link_libraries(berth_controller_core PUBLIC berth_messages berth_scheduler)

add_library(berth_rollout STATIC rollout/archive.cpp rollout/campaign.cpp rollout/progress.cpp rollout/rollouts.cpp)
target_link_libraries(berth_rollout PUBLIC berth_controller_core)

add_executable(berth-controller
  administration.cpp
  completions.cpp
  configuration.cpp
  credentials.cpp
  database.cpp
  dispatch.cpp
  links.cpp
  mailer.cpp
  main.cpp
  metrics.cpp
  monitor.cpp
  revisions.cpp
  server.cpp
  standby.cpp)
target_link_libraries(berth-controller PRIVATE berth_renewal berth_rollout berth_store PkgConfig::libmicrohttpd)
install_daemon(berth-controller controller)
