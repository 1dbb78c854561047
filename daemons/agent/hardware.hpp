#pragma once

#include "daemons/wire/orders.hpp"

namespace berth::agent {

// One that has CPUs and memory. The CPUs of one with no memory go with their neighbour.
struct NumaNode {
  std::vector<uint32_t> cpus;
  std::vector<uint32_t> memories;  // its number, unless the kernel knows nothing of NUMA
  uint64_t kilobytes = 0;
};

struct HostHardware {
  Hardware hardware;
  std::vector<uint32_t> cpus;    // the system's numbers, with those of one core and one socket together
  std::vector<CpuPlace> places;  // by those numbers
  Words gpuDevices;
  std::vector<NumaNode> numaNodes;
};

// Only the CPUs that this process may use count.
HostHardware examineHost(const std::string& gpuPattern);
// Of a host that is no login host.
Offering offeringOf(const HostHardware& host, const Settings& local);

Vitals takeVitals();

}  // namespace berth::agent
