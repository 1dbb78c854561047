add_library(berth_simulator STATIC page.cpp replay.cpp rig.cpp trace.cpp)
target_link_libraries(berth_simulator PUBLIC berth_controller_core PRIVATE berth_plots PkgConfig::zlib)

add_executable(berth-simulate main.cpp)
target_link_libraries(berth-simulate PRIVATE berth_simulator berth_host nlohmann_json::nlohmann_json)
install_program(berth-simulate ${CMAKE_INSTALL_BINDIR} commands)
