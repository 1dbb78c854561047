#include "daemons/agent/hardware.hpp"

#include <glob.h>
#include <hwloc.h>
#include <sys/sysinfo.h>

#include <algorithm>

#include "common/build_info.hpp"
#include "common/error.hpp"
#include "daemons/agent/step/binding.hpp"
#include "daemons/host/process_tree.hpp"
#include "daemons/model/host_list.hpp"

// NOLINTBEGIN(concurrency-mt-unsafe): the agent has one thread
namespace berth::agent {
namespace {

Words matching(const std::string& pattern) {
  glob_t found{};
  ::glob(pattern.c_str(), 0, nullptr, &found);
  Words paths(found.gl_pathv, found.gl_pathv + found.gl_pathc);
  ::globfree(&found);
  std::ranges::sort(paths, isNaturallyBefore);
  return paths;
}

std::vector<NumaNode> numaNodesIn(hwloc_topology_t topology, const HostHardware& host) {
  std::vector<NumaNode> nodes;
  std::vector<uint32_t> homeless;
  for (const uint32_t number : step::numaNodesOf(host.cpus, host.places)) {
    std::ranges::copy_if(host.cpus, std::back_inserter(homeless),
                         [&](uint32_t cpu) { return host.places[cpu].numaNode == number; });
    if (const hwloc_obj* node = hwloc_get_numanode_obj_by_os_index(topology, number);
        node != nullptr && node->attr->numanode.local_memory >> 20 > 0) {
      const bool isKnown = fs::exists(fmt::format("/sys/devices/system/node/node{}", number));
      nodes.push_back({{}, std::vector<uint32_t>(isKnown ? 1 : 0, number), node->attr->numanode.local_memory >> 10});
    }
    if (!nodes.empty()) {
      nodes.back().cpus.append_range(std::exchange(homeless, {}));
    }
  }
  return nodes;
}

}  // namespace

HostHardware examineHost(const std::string& gpuPattern) {
  // Its plugins, for OpenCL, X11 and XML, would take most of the agent's memory and of its time to start.
  ::setenv("HWLOC_PLUGINS_PATH", "/dev/null", 0);
  hwloc_topology_t topology = nullptr;
  if (hwloc_topology_init(&topology) != 0) {
    throw systemError("examine", "the hardware");
  }
  const std::unique_ptr<hwloc_topology, decltype(&hwloc_topology_destroy)> owner(topology, hwloc_topology_destroy);
  hwloc_topology_set_flags(topology, HWLOC_TOPOLOGY_FLAG_IS_THISSYSTEM | HWLOC_TOPOLOGY_FLAG_RESTRICT_TO_CPUBINDING);
  if (hwloc_topology_load(topology) != 0) {
    throw systemError("examine", "the hardware");
  }
  const auto count = [&](hwloc_obj_type_t type) {
    return static_cast<uint64_t>(std::max(hwloc_get_nbobjs_by_type(topology, type), 1));
  };
  HostHardware host{{count(HWLOC_OBJ_PU), count(HWLOC_OBJ_PACKAGE), count(HWLOC_OBJ_CORE) / count(HWLOC_OBJ_PACKAGE),
                     count(HWLOC_OBJ_PU) / count(HWLOC_OBJ_CORE), hwloc_get_root_obj(topology)->total_memory >> 20}};
  for (hwloc_obj_t cpu = nullptr; (cpu = hwloc_get_next_obj_by_type(topology, HWLOC_OBJ_PU, cpu)) != nullptr;) {
    const auto partOf = [&](hwloc_obj_type_t type, uint32_t otherwise) {
      const hwloc_obj* part = hwloc_get_ancestor_obj_by_type(topology, type, cpu);
      return part != nullptr ? part->logical_index : otherwise;
    };
    host.cpus.push_back(cpu->os_index);
    host.places.resize(std::max<size_t>(host.places.size(), cpu->os_index + 1));
    host.places[cpu->os_index] = {partOf(HWLOC_OBJ_CORE, cpu->logical_index), partOf(HWLOC_OBJ_PACKAGE, 0),
                                  static_cast<uint32_t>(std::max(hwloc_bitmap_first(cpu->nodeset), 0))};
  }
  host.hardware.numaNodes = step::numaNodesOf(host.cpus, host.places).size();
  host.numaNodes = numaNodesIn(topology, host);
  host.gpuDevices = matching(gpuPattern);
  if (!host.gpuDevices.empty()) {
    host.hardware.gres = {{std::string(kGpu), "", host.gpuDevices.size()}};
  }
  return host;
}

Offering offeringOf(const HostHardware& host, const Settings& local) {
  Offering offering{local.isPerNuma};
  // With no inventory, there is nothing to split the host by.
  if (!local.inventoryPlugin.empty() && host.numaNodes.size() <= NodeKind::kSegmentLimit) {
    for (const NumaNode& node : host.numaNodes) {
      offering.segments.push_back({node.cpus.size(), node.kilobytes});
    }
  }
  return offering;
}

Vitals takeVitals() {
  struct sysinfo system{};
  ::sysinfo(&system);
  return {berthVersion(), system.loads[0] * 100 >> SI_LOAD_SHIFT, availableMemory()};
}

}  // namespace berth::agent
// NOLINTEND(concurrency-mt-unsafe)
