#pragma once

#include "daemons/wire/calls.hpp"

namespace berth::commands {

// What qsub's -l asks for. A later value of a resource replaces an earlier one.
class PbsResources {
 public:
  // As in walltime=1:00:00,select=2:ncpus=4
  void add(std::string_view list);
  // Returns the OpenMP threads of each rank. Throws for what Berth cannot honour.
  uint64_t applyTo(Submit& job) const;

 private:
  Written values_;
};

// As in 4gb. With no unit it is bytes. Rounds up.
Megabytes parsePbsSize(std::string_view text);

}  // namespace berth::commands
