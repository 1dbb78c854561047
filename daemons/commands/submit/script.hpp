#pragma once

#include "common/process.hpp"
#include "daemons/host/flags.hpp"
#include "daemons/model/job.hpp"

namespace berth::commands {

struct Script {
  struct Directive {
    size_t line = 0;
    Arguments words;
  };

  std::string text;  // as it is to run
  std::vector<Directive> directives;
  std::vector<std::string> warnings;
  size_t foreignLine = 0;  // the first directive of another dialect

  // One that was saved with a byte order mark or DOS line ends loses them.
  static Script parse(std::string_view text, Dialect dialect = Dialect::kSlurm);

  // Its directives. It also shows the warnings.
  void apply(const Flags& flags, const Usage& usage) const;
  // Throws if all of its directives are for another command.
  void requireNoForeignLine(std::string_view command) const;
};

// As a shell would split them, but with nothing expanded. A `separator` outside quotes is a word of its own.
Arguments splitWords(std::string_view text, size_t line, char separator = ' ');

}  // namespace berth::commands
