#pragma once

#include <span>

#include "daemons/model/config.hpp"

namespace berth {

// Where a setting takes effect, and whose file it comes from.
enum class Scope : uint8_t { kController, kSentToNodes, kNodeOnly };

template <typename Target>
struct Option {
  std::string_view name;
  std::string_view alias;
  std::string_view fallback;
  void (*assign)(Target&, std::string_view);
  std::string_view help;
  Scope scope = Scope::kController;
};

std::span<const Option<Settings>> optionsOf(const Settings&);
std::span<const Option<NodeConfig>> optionsOf(const NodeConfig&);
std::span<const Option<PartitionConfig>> optionsOf(const PartitionConfig&);

}  // namespace berth
