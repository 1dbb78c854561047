add_library(berth_messages STATIC call_codec.cpp job_filter.cpp order_codec.cpp plugin_codec.cpp)
target_link_libraries(berth_messages PUBLIC berth_model)

add_library(berth_wire STATIC
  connection.cpp
  event_loop.cpp
  frames.cpp
  invitation.cpp
  local_server.cpp
  seal.cpp
  sockets.cpp
  tls.cpp
  uplink.cpp)
target_link_libraries(berth_wire
  PUBLIC berth_host berth_messages
  PRIVATE ${EV_LIBRARY} PkgConfig::libsodium PkgConfig::libssl PkgConfig::libcrypto)
