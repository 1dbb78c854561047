#pragma once

#include "daemons/wire/orders.hpp"

namespace berth::agent {

struct Inventory {
  Hardware hardware;
  std::vector<uint32_t> cpus;    // the system's numbers, with those of one core and one socket together
  std::vector<CpuPlace> places;  // by those numbers
  Words gpuDevices;
};

// Only the CPUs that this process may use count.
Inventory takeInventory(const std::string& gpuPattern);

Vitals takeVitals();

}  // namespace berth::agent
