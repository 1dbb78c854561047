#pragma once

#include "daemons/model/config.hpp"

// slurm.conf's syntax: Key=Value words, # comments, \ to go on in the next line, and Include.
namespace berth {

struct ConfigLine {
  std::string place;  // FILE:NUMBER, where it ends
  std::string text;
};

// Those that are not blank or a comment, joined and without their comments. Throws unless the file is text.
std::vector<ConfigLine> configLinesOf(const Source& file);

// Reads the files that one configuration includes, within limits that end a loop.
class Includes {
 public:
  explicit Includes(Config::Reader read) : read_(std::move(read)) {}

  // Nothing unless it is an Include line. The line is from the file `origin`, which lies `depth` Includes deep.
  std::optional<Source> follow(std::string_view line, const std::string& origin, int depth);

 private:
  Config::Reader read_;
  int count_ = 0;
};

}  // namespace berth
