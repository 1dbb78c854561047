add_library(berth_model STATIC
  codec.cpp
  config.cpp
  config_options.cpp
  config_syntax.cpp
  config_values.cpp
  consumption.cpp
  dependency.cpp
  file_names.cpp
  foreign_environment.cpp
  host_list.cpp
  index_set.cpp
  inventory.cpp
  job.cpp
  job_environment.cpp
  job_id.cpp
  named_jobs.cpp
  option_keys.cpp
  party.cpp
  party_options.cpp
  reservation.cpp
  reservation_options.cpp
  resources.cpp
  sampling.cpp
  units.cpp)
target_include_directories(berth_model SYSTEM PUBLIC ${PROTOZERO_INCLUDE})
target_link_libraries(berth_model PUBLIC berth_common)
