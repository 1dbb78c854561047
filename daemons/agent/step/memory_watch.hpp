#pragma once

#include "daemons/agent/step/sandbox.hpp"

namespace berth::step {

struct Overuse {
  Holding::Cause cause = Holding::Cause::kNone;
  std::string problem;
};

// Whether this keeper's job has used more than its memory or its swap. The bystanders are no part of it.
std::optional<Overuse> findOveruse(const Sandbox& sandbox, Megabytes limit, const std::set<pid_t>& bystanders);

}  // namespace berth::step
