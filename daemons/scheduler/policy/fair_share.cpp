#include "daemons/scheduler/policy/fair_share.hpp"

#include <algorithm>
#include <utility>

namespace berth::sched {

void Ledger::add(Time window, int64_t cpuSeconds) {
  if (window > latest_) {
    windows_.insert(windows_.begin(), windows_.empty() ? 0 : static_cast<size_t>(std::min(window - latest_, depth_)),
                    0);
    windows_.resize(std::min(windows_.size(), static_cast<size_t>(depth_)));
    latest_ = window;
  }
  if (const auto age = static_cast<size_t>(latest_ - window); std::cmp_less(age, depth_)) {
    windows_.resize(std::max(windows_.size(), age + 1));
    windows_[age] += cpuSeconds;
  }
}

void Ledger::charge(Window window, int64_t cpus) {
  window.begin = std::max(window.begin, window.end - ((depth_ + 1) * interval_));
  while (cpus != 0 && window.begin < window.end) {
    const Time number = window.begin / interval_;
    const Time end = std::min(window.end, (number + 1) * interval_);
    add(number, cpus * (end - std::exchange(window.begin, end)));
  }
}

void Ledger::addRate(int64_t cpus, Time now) {
  charge({chargedUntil_, now}, rate_);
  chargedUntil_ = std::max(chargedUntil_, now);
  rate_ += cpus;
}

void Ledger::add(const std::vector<UsageRecord::Part>& parts) {
  for (const UsageRecord::Part& part : parts) {
    add(std::clamp<Time>(part.start, 0, kNever) / interval_,
        static_cast<int64_t>(std::min(part.cpuSeconds, uint64_t{1} << 50)));
  }
}

double Ledger::decayed(Time now) {
  addRate(0, now);
  add(now / interval_, 0);
  double sum = 0;
  for (size_t age = windows_.size(); age-- > 0;) {
    sum = (sum * decay_) + static_cast<double>(std::max<int64_t>(windows_[age], 0));
  }
  return sum;
}

std::vector<UsageRecord::Part> Ledger::parts(Time now) {
  addRate(0, now);
  add(now / interval_, 0);
  std::vector<UsageRecord::Part> parts;
  for (size_t age = 0; age < windows_.size(); ++age) {
    if (windows_[age] > 0) {
      parts.push_back({(latest_ - static_cast<Time>(age)) * interval_, static_cast<uint64_t>(windows_[age])});
    }
  }
  return parts;
}

double shortfall(const FairShareTarget& target, double used, double delivered) {
  const double points = target.percent - (delivered > 0 ? 100 * used / delivered : 0);
  if (target.bound == FairShareTarget::Bound::kNone) {
    return points;
  }
  return target.bound == FairShareTarget::Bound::kFloor ? std::max(points, 0.0) : std::min(points, 0.0);
}

}  // namespace berth::sched
