add_library(berth_delta STATIC
  coding/byte_model.cpp
  coding/compressors.cpp
  coding/content.cpp
  coding/edit_model.cpp
  coding/effort.cpp
  coding/packed.cpp
  coding/script.cpp
  delta.cpp
  elf/address_map.cpp
  elf/corrections.cpp
  elf/layout.cpp
  elf/normal_form.cpp
  elf/prediction.cpp
  elf/references.cpp
  elf/unwind_references.cpp
  elf/x86.cpp
  gzip/matcher.cpp
  gzip/opened.cpp
  match/alignment.cpp
  match/match_index.cpp)
target_link_libraries(berth_delta
  PUBLIC berth_common
  PRIVATE BZip2::BZip2 PkgConfig::libdeflate PkgConfig::liblzma PkgConfig::libzstd PkgConfig::zlib)
