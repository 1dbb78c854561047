#pragma once

#include "daemons/store/records.hpp"
#include "daemons/wire/config_calls.hpp"

namespace berth::controller {

// Each configuration that has been in effect. The newest is the present one.
class Revisions {
 public:
  explicit Revisions(Records& records) : records_(records) {}

  // Without their sources, oldest first.
  [[nodiscard]] std::vector<Revision> list() const;
  // Zero is the newest. Throws if there is none.
  [[nodiscard]] Revision load(uint64_t number) const;
  // The restored revision that stands in for these files until they change, if there is one.
  [[nodiscard]] std::optional<Revision> standInFor(const Config& files) const;

  // Does nothing if it is the present one. Fills in its number and digest.
  void add(Revision revision);

 private:
  Records& records_;
};

std::string digestOf(const std::vector<Source>& sources);
// Throws if this build cannot read it.
Config configOf(const Revision& revision);

}  // namespace berth::controller
