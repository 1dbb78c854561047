#pragma once

#include <array>
#include <map>

#include "daemons/model/units.hpp"
#include "daemons/profiles/sources.hpp"

namespace berth::profiles {

enum Curve : uint8_t {
  kCpus,
  kMemory,
  kRead,
  kWritten,
  kLustreRead,
  kLustreWritten,
  kNetworkIn,
  kNetworkOut,
  kPower,
  kCurves
};

// One node, over all its steps. Each curve has a mean for each period: CPUs in use, megabytes, megabytes a second, or
// watts. It is not a number where nothing was measured, and empty if that is everywhere.
struct NodeCourse {
  std::array<std::vector<double>, kCurves> curves;
  bool isShared = false;
  // Over its tasks.
  double cpuSeconds = 0;
  double largestTask = 0;  // in megabytes
};

// Puts a job's tables on one axis of time.
class Timelines {
 public:
  Timelines(Time start, Time end);

  void add(const std::string& node, hid_t group);

  [[nodiscard]] Seconds period() const { return period_; }
  [[nodiscard]] size_t periods() const { return periods_; }
  [[nodiscard]] const std::map<std::string, NodeCourse>& nodes() const { return nodes_; }

 private:
  enum class Kind : uint8_t { kAmount, kLevel };

  [[nodiscard]] std::vector<double> curveOf(const h5::Table& table, std::string_view column, Kind kind,
                                            bool isNodeWide) const;

  Time start_;
  Seconds length_;
  Seconds period_;
  size_t periods_;
  std::map<std::string, NodeCourse> nodes_;
};

}  // namespace berth::profiles
