#pragma once

#include "daemons/host/flags.hpp"

namespace berth::commands {

// Of a job, a queue or a node, with names such as Resource_List.ncpus.
using PbsAttributes = std::vector<std::pair<std::string, std::string>>;

// The -F json of qstat and pbsnodes, in PBS's shape.
class PbsJson {
 public:
  static Flags flags(bool& isWanted);

  // `things` is the key of the object that holds them by name.
  PbsJson(const std::string& server, std::string_view things);

  void add(const std::string& name, const PbsAttributes& attributes);
  void finish() const;

 private:
  bool hasAdded_ = false;
};

}  // namespace berth::commands
