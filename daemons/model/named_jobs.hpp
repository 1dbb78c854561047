#pragma once

#include <map>
#include <span>

#include "daemons/model/job.hpp"

namespace berth {

// What a list of selectors names, arranged so that a job is not compared with each. Their steps do not count.
class NamedJobs {
 public:
  explicit NamedJobs(std::span<const Selector> selectors);

  [[nodiscard]] bool has(const Job& job) const;
  // Of a part of an array.
  [[nodiscard]] IndexSet placesIn(const Job& job) const;
  // One selector for each id.
  [[nodiscard]] const std::map<JobId, Selector>& byId() const { return byId_; }

 private:
  [[nodiscard]] bool namesWhole(JobId id) const;

  std::map<JobId, Selector> byId_;
};

}  // namespace berth
