list(TRANSFORM SITE_PATCHES PREPEND "\\nsite patch: " OUTPUT_VARIABLE site_patch_lines)
list(JOIN site_patch_lines "" site_patch_lines)
configure_file(build_info.cpp.in build_info.cpp @ONLY)

add_library(berth_common STATIC
  "${CMAKE_CURRENT_BINARY_DIR}/build_info.cpp"
  checksum_list.cpp
  file.cpp
  interrupt.cpp
  mapped_file.cpp
  parallel.cpp
  process.cpp
  sha256.cpp
  spelling.cpp
  status_line.cpp
  temporary_folder.cpp
  text.cpp)
target_link_libraries(berth_common PUBLIC fmt::fmt Threads::Threads PRIVATE PkgConfig::libcrypto)

add_library(berth_toml STATIC toml_file.cpp)
target_link_libraries(berth_toml PUBLIC berth_common PkgConfig::tomlplusplus)
