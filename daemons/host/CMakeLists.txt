add_library(berth_host STATIC
  call_watch.cpp
  crash.cpp
  daemon.cpp
  flags.cpp
  heap.cpp
  json_list.cpp
  log.cpp
  places.cpp
  plugin_files.cpp
  process_tree.cpp
  readiness.cpp
  trusted_program.cpp
  users.cpp)
target_link_libraries(berth_host PUBLIC berth_model PRIVATE nlohmann_json::nlohmann_json spdlog::spdlog PkgConfig::libsystemd)

add_library(berth_format_inline OBJECT format_inline.cpp)
target_link_libraries(berth_format_inline PRIVATE fmt::fmt)
