#pragma once

#include "buildtools/patch/format/manifest.hpp"

namespace berth::patch {

// What an ELF file needs of its host, and offers. All is empty for any other file.
struct ProgramFacts {
  std::string architecture;  // as uname spells it
  Libraries needed;
  std::set<std::string> versions;  // that it defines

  static ProgramFacts of(std::string_view file);
};

}  // namespace berth::patch
