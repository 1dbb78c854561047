add_library(berth_scheduler STATIC
  machine/calendar.cpp
  machine/licenses.cpp
  machine/machine.cpp
  machine/shelves.cpp
  machine/timeline.cpp
  placement/placer.cpp
  placement/topology.cpp
  policy/accounts.cpp
  policy/fair_share.cpp
  policy/priority.cpp
  queue/queue.cpp
  queue/ranking.cpp
  search/earliest.cpp
  search/eviction.cpp
  search/present.cpp
  search/within_limits.cpp
  backfill.cpp
  forecast.cpp
  obstacles.cpp
  pass.cpp
  plans.cpp
  scheduler.cpp
  tenancy.cpp)
target_link_libraries(berth_scheduler PUBLIC berth_model)
