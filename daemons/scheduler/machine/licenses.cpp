#include "daemons/scheduler/machine/licenses.hpp"

#include <utility>

namespace berth::sched {

Time License::firstRoom(int64_t count, Time from, Time length, Time now, const View& view) const {
  if (!timeline.isBooked() && timeline.free().cpus >= count) {
    return from;
  }
  return timeline.firstRoom(from, length, now, view, [&](const Amount& level) { return level.cpus >= count; });
}

License* LicenseWish::instanceAmong(const std::vector<License*>& local) const {
  const auto found = std::ranges::find_if(instances, [&](const License* license) {
    return license->servesAll() || std::ranges::count(local, license) > 0;
  });
  return found != instances.end() && std::cmp_greater_equal((*found)->config->count, count) ? *found : nullptr;
}

std::vector<License> makeLicenses(const std::vector<LicenseConfig>& configs) {
  std::vector<License> licenses(configs.size());
  std::ranges::transform(configs, licenses.begin(), [](const LicenseConfig& config) {
    return License{&config, Timeline({static_cast<int64_t>(config.count)})};
  });
  return licenses;
}

std::vector<LicenseWish> wishesFor(const std::vector<Gres>& wanted, std::vector<License>& licenses) {
  std::vector<LicenseWish> wishes;
  for (const Gres& each : wanted) {
    LicenseWish& wish = wishes.emplace_back(LicenseWish{.count = static_cast<int64_t>(each.count)});
    for (License& license : licenses) {
      if (license.config->name == each.name) {
        wish.instances.push_back(&license);
      }
    }
  }
  return wishes;
}

}  // namespace berth::sched
