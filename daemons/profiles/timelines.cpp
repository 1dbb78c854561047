#include "daemons/profiles/timelines.hpp"

#include <cmath>

#include "daemons/profiles/layout.hpp"

namespace berth::profiles {
namespace {

constexpr Seconds kMostPeriods = 240;

// Where either has a number.
void join(std::vector<double>& curve, const std::vector<double>& other, double (*both)(double, double)) {
  curve.resize(other.size(), NAN);
  for (size_t i = 0; i < curve.size(); ++i) {
    curve[i] = std::isnan(curve[i]) || std::isnan(other[i]) ? std::fmax(curve[i], other[i]) : both(curve[i], other[i]);
  }
}

}  // namespace

Timelines::Timelines(Time start, Time end)
    : start_(start),
      length_(static_cast<Seconds>(std::max<Time>(end - start, 1))),
      period_((length_ + kMostPeriods - 1) / kMostPeriods),
      periods_((length_ + period_ - 1) / period_) {}

// A row stands for the time since the one before. Times are whole seconds, so a last row can have no time of its own;
// its amount then goes to the second before.
std::vector<double> Timelines::curveOf(const h5::Table& table, std::string_view column, Kind kind,
                                       bool isNodeWide) const {
  const size_t values = table.column(column);
  const size_t epoch = table.column("EpochTime");
  const size_t elapsed = table.column("ElapsedTime");
  const auto period = static_cast<double>(period_);
  const auto length = static_cast<double>(length_);
  std::vector<double> sums(periods_);
  std::vector<double> covered(periods_);
  for (size_t row = 0; row < table.rows(); ++row) {
    const double span = table.at(row, elapsed) - (row == 0 ? 0 : table.at(row - 1, elapsed));
    const bool isAlone = span > 0 || row == 0;
    const double to = std::clamp(table.at(row, epoch) - static_cast<double>(start_), 1.0, length);
    const double from = std::max(to - std::max(span, 1.0), 0.0);
    const double level = isAlone ? table.at(row, values) : 0;
    const double rate = kind == Kind::kAmount ? table.at(row, values) / (to - from) : level;
    for (auto i = static_cast<size_t>(from / period); static_cast<double>(i) * period < to; ++i) {
      const double begin = static_cast<double>(i) * period;
      const double overlap = std::min(to, begin + period) - std::max(from, begin);
      sums[i] += rate * overlap;
      covered[i] += isAlone ? overlap : 0;
    }
  }
  // A task that ran for part of a period has used nothing in the rest of it. A node has, but it was not measured.
  for (size_t i = 0; i < periods_; ++i) {
    const double whole = isNodeWide ? covered[i] : std::min(period, length - (static_cast<double>(i) * period));
    sums[i] = covered[i] > 0 ? sums[i] / whole : NAN;
  }
  return sums;
}

void Timelines::add(const std::string& node, hid_t group) {
  NodeCourse& course = nodes_[node];
  const auto sum = [](double a, double b) { return a + b; };
  forEachTable(group, "Tasks", [&](const std::string&, hid_t dataset) {
    const h5::Table table = h5::Table::read(dataset);
    std::vector<double> memory = curveOf(table, "RSS", Kind::kLevel, false);
    std::ranges::for_each(memory, [](double& kilobytes) { kilobytes /= 1024; });
    join(course.curves[kMemory], memory, sum);
    for (const auto& [curve, column] : {std::pair(kCpus, "CPUTime"), {kRead, "ReadMB"}, {kWritten, "WriteMB"}}) {
      join(course.curves.at(curve), curveOf(table, column, Kind::kAmount, false), sum);
    }
    for (size_t row = 0, cpu = table.column("CPUTime"), resident = table.column("RSS"); row < table.rows(); ++row) {
      course.cpuSeconds += table.at(row, cpu);
      course.largestTask = std::max(course.largestTask, table.at(row, resident) / 1024);
    }
  });
  // Steps that run together have read the same counters, so theirs are not added up. The script's comes last and
  // counts.
  for (const auto& [series, curve, column] : {std::tuple("Energy", kPower, "Power"),
                                              {"Network", kNetworkIn, "InMB"},
                                              {"Network", kNetworkOut, "OutMB"},
                                              {"Filesystem", kLustreRead, "ReadMB"},
                                              {"Filesystem", kLustreWritten, "WriteMB"}}) {
    forEachTable(group, series, [&](const std::string&, hid_t dataset) {
      join(course.curves.at(curve),
           curveOf(h5::Table::read(dataset), column, curve == kPower ? Kind::kLevel : Kind::kAmount, true),
           [](double, double later) { return later; });
      course.isShared = course.isShared || h5::numberAttribute(dataset, kSharedAttribute) == 1;
    });
  }
}

}  // namespace berth::profiles
