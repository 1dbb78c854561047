#pragma once

#include <map>

#include "daemons/model/units.hpp"

// The Standard Workload Format: a job in each line, as 18 numbers, of which -1 is unknown. Comments start with a
// semicolon, and some are headers, as in "; MaxProcs: 100".
namespace berth::simulator {

struct TraceJob {
  Time submitted = 0;  // since the trace began
  Seconds run = 0;     // no longer than the limit
  Seconds limit = 0;
  uint64_t cpus = 0;
  int64_t user = 0;
  int64_t group = 0;
  int64_t queue = 0;
};

// How many rows were left out, for each reason.
using Skipped = std::map<std::string, uint64_t>;

struct Trace {
  std::vector<TraceJob> jobs;  // in the order of their submission
  Skipped skipped;
  Time start = 0;
  uint64_t nodes = 0;  // zero if it does not say
  uint64_t cpus = 0;
  // If no job has an estimate, all get the longest run as their limit.
  Seconds commonLimit = 0;

  // `origin` names the file. Throws if no row is a job.
  static Trace parse(std::string_view text, const std::string& origin);
  // It may be compressed with gzip.
  static Trace load(const std::string& file);
};

}  // namespace berth::simulator
