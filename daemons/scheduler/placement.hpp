#pragma once

#include <span>

#include "daemons/model/resources.hpp"

namespace berth {

// A node that may be chosen: all that it has, and what of that is free.
struct Offer {
  const std::string* node = nullptr;
  const Resources* total = nullptr;
  const Resources* free = nullptr;
};

// A job fills each node before the next. A step deals its tasks out evenly.
enum class Spread : uint8_t { kJob, kStep };

// Chooses as few nodes as will do, earlier offers first, and the resources on each. The shares are in the natural
// order of their nodes. The caller has applied the shape's constraint.
std::optional<std::vector<Share>> place(const Shape& shape, std::span<const Offer> offers, Spread spread);

}  // namespace berth
