add_library(berth_patch STATIC
  commands/console.cpp
  commands/patchinstall.cpp
  commands/pversions.cpp
  commands/rollout.cpp
  commands/site.cpp
  commands/survey.cpp
  format/json.cpp
  format/manifest.cpp
  format/node.cpp
  format/patch_file.cpp
  format/paths.cpp
  format/program_facts.cpp
  format/signature_status.cpp
  install/attributes.cpp
  install/execute.cpp
  install/fitness.cpp
  install/install.cpp
  install/lineage.cpp
  install/packages.cpp
  install/plan.cpp
  install/rollback.cpp
  install/settings.cpp
  install/situation.cpp
  install/stage.cpp
  install/switch_over.cpp
  install/trial.cpp
  tree/accounts.cpp
  tree/baseline.cpp
  tree/disk.cpp
  tree/history.cpp
  tree/keys.cpp
  tree/real_disk.cpp
  tree/transaction.cpp
  tree/tree.cpp)
target_link_libraries(berth_patch
  PUBLIC berth_delta
  PRIVATE nlohmann_json::nlohmann_json PkgConfig::libarchive PkgConfig::libelf PkgConfig::zlib)

# Only berth-build links this, so a node needs none of its libraries.
add_library(berth_patch_maker STATIC
  make/fix_file.cpp
  make/maker.cpp
  make/package_edition.cpp
  make/readme.cpp
  make/signing.cpp
  make/tree_edition.cpp)
target_link_libraries(berth_patch_maker
  PUBLIC berth_patch
  PRIVATE berth_toml PkgConfig::libarchive PkgConfig::libcap)

add_executable(patchinstall commands/main.cpp)
target_link_libraries(patchinstall PRIVATE berth_patch CLI11::CLI11)
target_compile_options(patchinstall PRIVATE ${COMMAND_LINE_OPTIONS})
add_custom_command(TARGET patchinstall POST_BUILD
  COMMAND "${CMAKE_COMMAND}" -E create_symlink patchinstall "${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/pversions"
  BYPRODUCTS "${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/pversions" VERBATIM)
install_program(patchinstall ${CMAKE_INSTALL_BINDIR} common)
install(FILES "${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/pversions" DESTINATION ${CMAKE_INSTALL_BINDIR} COMPONENT common)
