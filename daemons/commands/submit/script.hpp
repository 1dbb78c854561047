#pragma once

#include "common/process.hpp"

namespace berth::commands {

struct Script {
  struct Directive {
    size_t line = 0;
    Arguments words;
  };

  std::string text;  // as it is to run
  std::vector<Directive> directives;
  std::vector<std::string> warnings;
  size_t foreignLine = 0;  // the first directive for PBS or LSF

  // One that was saved with a byte order mark or DOS line ends loses them.
  static Script parse(std::string_view text);
};

}  // namespace berth::commands
