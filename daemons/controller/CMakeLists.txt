# It links no library that does I/O.
add_library(berth_controller_core STATIC
  core/admission.cpp
  core/cluster.cpp
  core/core.cpp
  core/dependencies.cpp
  core/eligibility.cpp
  core/job_control.cpp
  core/job_update.cpp
  core/lifecycle.cpp
  core/listing.cpp
  core/nodes.cpp
  core/parties.cpp
  core/preemption.cpp
  core/queue.cpp
  core/reconcile.cpp
  core/reservations.cpp
  core/restore.cpp
  core/steps.cpp
  core/waiters.cpp
  core/why.cpp)
target_link_libraries(berth_controller_core PUBLIC berth_messages berth_scheduler)

add_executable(berth-controller administration.cpp credentials.cpp links.cpp mailer.cpp main.cpp server.cpp)
target_link_libraries(berth-controller PRIVATE berth_controller_core berth_store berth_wire)
install_daemon(berth-controller controller)
