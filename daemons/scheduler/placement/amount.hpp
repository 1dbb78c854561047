#pragma once

#include <algorithm>

#include "daemons/model/resources.hpp"

namespace berth::sched {

// A node's place in the configuration.
using HostId = uint32_t;
constexpr HostId kNoHost = UINT32_MAX;

// How much of a node, and not which parts. It is below zero where a node is promised twice.
struct Amount {
  int64_t cpus = 0;
  int64_t memory = 0;
  std::vector<int64_t> gres;  // as in the node's total; it may be cut short

  static Amount of(const Resources& part, const Resources& total) {
    Amount amount{static_cast<int64_t>(part.cpus.size()), static_cast<int64_t>(part.memory)};
    amount.gres.resize(part.gres.empty() ? 0 : total.gres.size());
    for (size_t i = 0; i < amount.gres.size(); ++i) {
      for (const Units& units : part.gres) {
        const Units& own = total.gres[i];
        amount.gres[i] += units.name == own.name ? static_cast<int64_t>((units.indexes & own.indexes).size()) : 0;
      }
    }
    return amount;
  }

  [[nodiscard]] int64_t gresAt(size_t kind) const { return kind < gres.size() ? gres[kind] : 0; }

  [[nodiscard]] int64_t gpus(const Resources& total) const {
    int64_t count = 0;
    for (size_t i = 0; i < gres.size(); ++i) {
      count += total.gres[i].name == kGpu ? std::max<int64_t>(gres[i], 0) : 0;
    }
    return count;
  }

  [[nodiscard]] bool isNegative() const {
    return cpus < 0 || memory < 0 || std::ranges::any_of(gres, [](int64_t count) { return count < 0; });
  }

  void add(const Amount& other, int64_t sign = 1) {
    cpus += sign * other.cpus;
    memory += sign * other.memory;
    if (gres.size() < other.gres.size()) {
      gres.resize(other.gres.size());
    }
    for (size_t i = 0; i < other.gres.size(); ++i) {
      gres[i] += sign * other.gres[i];
    }
  }

  void lowerTo(const Amount& other) {
    cpus = std::min(cpus, other.cpus);
    memory = std::min(memory, other.memory);
    for (size_t i = 0; i < gres.size(); ++i) {
      gres[i] = std::min(gres[i], other.gresAt(i));
    }
  }
};

// The least that a node must have free to be worth a closer look.
struct Need {
  int64_t cpus = 0;
  int64_t memory = 0;
  int64_t gpus = 0;
};

}  // namespace berth::sched
