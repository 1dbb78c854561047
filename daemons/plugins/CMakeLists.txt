configure_file(plugin.h.in "${PROJECT_BINARY_DIR}/include/berth/plugin.h" @ONLY)
add_library(berth_plugin_interface INTERFACE)
target_include_directories(berth_plugin_interface SYSTEM INTERFACE "${PROJECT_BINARY_DIR}/include")
install(FILES "${PROJECT_BINARY_DIR}/include/berth/plugin.h" DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/berth COMPONENT dev)
install(DIRECTORY example/ DESTINATION ${CMAKE_INSTALL_DATADIR}/berth/examples COMPONENT dev)

add_library(berth_plugin_runner STATIC
  runner/completions.cpp
  runner/counter_ledger.cpp
  runner/gatherer.cpp
  runner/library.cpp
  runner/machine.cpp
  runner/profiler.cpp
  runner/step_profile.cpp)
target_link_libraries(berth_plugin_runner
  PUBLIC berth_plugin_interface berth_wire
  PRIVATE nlohmann_json::nlohmann_json ${CMAKE_DL_LIBS})

add_executable(berth-plugins runner/main.cpp)
target_link_libraries(berth-plugins PRIVATE berth_plugin_runner berth_format_inline)
install_program(berth-plugins ${PRIVATE_PROGRAMS} plugins)
add_dependencies(cluster berth-plugins)

add_library(berth_gathering STATIC gatherers/kernel_files.cpp gatherers/processes.cpp)
target_link_libraries(berth_gathering PUBLIC berth_common berth_plugin_interface)

# Plugins lie in a folder beside berth-plugins, in the build as in an install.
function(add_plugin name source library component)
  add_library(${name} MODULE ${source})
  target_link_libraries(${name} PRIVATE ${library} berth_plugin_interface berth_format_inline)
  target_link_options(${name} PRIVATE LINKER:--exclude-libs,ALL)
  set_target_properties(${name} PROPERTIES PREFIX "" LIBRARY_OUTPUT_DIRECTORY "${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/plugins")
  install_program(${name} ${PRIVATE_PROGRAMS}/plugins ${component})
  add_dependencies(cluster ${name})
endfunction()

add_plugin(acct_gather_energy_rapl gatherers/rapl.cpp berth_gathering plugins)
add_plugin(acct_gather_filesystem_lustre gatherers/lustre.cpp berth_gathering plugins)
add_plugin(acct_gather_interconnect_ofed gatherers/infiniband.cpp berth_gathering plugins)
add_plugin(jobacct_gather_cgroup gatherers/cgroup.cpp berth_gathering plugins)
add_plugin(jobacct_gather_linux gatherers/linux.cpp berth_gathering plugins)
add_plugin(jobcomp_jsonl writers/jsonl.cpp berth_common plugins)
if(WITH_HDF5)
  add_plugin(acct_gather_profile_hdf5 writers/hdf5.cpp berth_profile_files hdf5)
endif()
if(WITH_ALPS)
  pkg_check_modules(pugixml REQUIRED IMPORTED_TARGET GLOBAL pugixml)
  add_library(berth_basil STATIC alps/basil.cpp)
  target_link_libraries(berth_basil PUBLIC berth_common berth_plugin_interface PkgConfig::pugixml)
  add_plugin(inventory_alps alps/alps.cpp berth_basil alps)
endif()
