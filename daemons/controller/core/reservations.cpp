#include "daemons/controller/core/reservations.hpp"

#include <algorithm>
#include <numeric>

#include "common/error.hpp"
#include "common/text.hpp"
#include "daemons/model/host_list.hpp"

namespace berth::controller {
namespace {

using Action = ChangeReservation::Action;

constexpr std::string_view kReservationFacts = "reservation";
constexpr size_t kReservationLimit = 10'000;

// Standing ones repeat each week.
bool overlap(const Reservation& one, const Reservation& other, Time now) {
  Time time = std::max({now, one.start, other.start});
  for (int tries = 0; tries < 30 && time < kNever; ++tries) {
    const Window first = one.occurrenceAfter(time);
    const Window second = other.occurrenceAfter(time);
    if (std::max(first.begin, second.begin) < std::min(first.end, second.end)) {
      return true;
    }
    time = std::max(first.begin, second.begin);
  }
  return false;
}

std::vector<size_t> hostsIn(const Cluster& cluster, const std::string& list) {
  std::vector<size_t> hosts;
  for (const std::string& name : expandHosts(list)) {
    const std::vector<size_t> parts = cluster.config->nodesFor(name);
    if (parts.empty()) {
      throw Error("Invalid node name specified: {:.80}", printable(name));
    }
    hosts.append_range(parts);
  }
  return hosts;
}

std::vector<size_t> candidatesFor(const Cluster& cluster, const Reservation& reservation) {
  if (!reservation.nodes.empty() && toUpper(reservation.nodes) != "ALL") {
    return hostsIn(cluster, reservation.nodes);
  }
  const auto& partitions = cluster.config->partitions;
  const auto partition = std::ranges::find_if(partitions, [&](const PartitionConfig& each) {
    return reservation.partition.empty() ? each.isDefault && reservation.nodes.empty()
                                         : each.name == reservation.partition;
  });
  if (partition != partitions.end()) {
    return hostsIn(cluster, partition->nodes);
  }
  if (!reservation.partition.empty()) {
    throw Error("Invalid partition name specified: {:.80}", printable(reservation.partition));
  }
  std::vector<size_t> all(cluster.nodes.size());
  std::ranges::iota(all, size_t{0});
  return all;
}

// Of a stored one, those that are still there, or that have taken their place.
std::vector<size_t> hostsOf(const Cluster& cluster, const Reservation& reservation) {
  std::vector<size_t> hosts;
  for (const std::string& node : expandHosts(reservation.nodes)) {
    hosts.append_range(cluster.config->nodesFor(node));
  }
  std::ranges::sort(hosts);
  hosts.erase(std::ranges::unique(hosts).begin(), hosts.end());
  return hosts;
}

// For each node, the name of a reservation that is in the way, if there is one.
std::vector<const std::string*> rivalsOf(const Cluster& cluster, const Reservation& reservation) {
  std::vector<const std::string*> rivals(cluster.nodes.size());
  for (const auto& [name, other] : cluster.reservations) {
    if (name == reservation.name || reservation.isMaintenance || other.isMaintenance || reservation.mayOverlap ||
        !overlap(reservation, other, cluster.now.wall)) {
      continue;
    }
    std::ranges::for_each(hostsOf(cluster, other), [&, rival = &name](size_t host) { rivals[host] = rival; });
  }
  return rivals;
}

// For one of berth.conf it only warns, since that may be read before the nodes are known.
void requireEnough(Cluster& cluster, const Reservation& reservation, const std::vector<size_t>& hosts,
                   bool isConfigured) {
  uint64_t cpus = 0;
  for (const size_t host : hosts) {
    cpus += cluster.nodes[host].hardware.cpus > 0 ? cluster.nodes[host].hardware.cpus : kCountLimit;
  }
  if (hosts.size() >= reservation.nodeCount && cpus >= reservation.cpuCount) {
    return;
  }
  const std::string problem =
      fmt::format("reservation {} asks for more than its partition has; see `sinfo -o '%P %D %C'`", reservation.name);
  if (!isConfigured) {
    throw Error("Requested node configuration is not available: {}", problem);
  }
  cluster.actions.warnings.push_back(problem);
}

// One of berth.conf gets the same nodes at each start, whatever they are doing.
std::vector<size_t> chooseNodes(Cluster& cluster, Reservation& reservation, bool isConfigured,
                                const std::vector<size_t>& own = {}) {
  const std::vector<const std::string*> rivals = rivalsOf(cluster, reservation);
  const Time begin = std::max(reservation.occurrenceAfter(cluster.now.wall).begin, cluster.now.wall);
  const auto isBusy = [&](size_t host) {
    return !isConfigured && !reservation.isMaintenance && !reservation.ignoresJobs &&
           cluster.scheduler->freeFrom(host) > begin && !std::ranges::binary_search(own, host);
  };
  std::vector<size_t> hosts = candidatesFor(cluster, reservation);
  if (reservation.nodes.empty() && reservation.nodeCount + reservation.cpuCount > 0) {
    requireEnough(cluster, reservation, hosts, isConfigured);
    std::erase_if(hosts, [&](size_t host) {
      const Node& node = cluster.nodes[host];
      return rivals[host] != nullptr || isBusy(host) ||
             (!isConfigured && (!node.isConnected || node.record.closedBy != NodeRecord::Closer::kNobody));
    });
    size_t count = 0;
    uint64_t cpus = 0;
    for (; count < hosts.size() && (count < reservation.nodeCount || cpus < reservation.cpuCount); ++count) {
      cpus += cluster.nodes[hosts[count]].hardware.cpus;
    }
    if (!isConfigured && (count < reservation.nodeCount || cpus < reservation.cpuCount)) {
      throw Error(
          "Requested nodes are busy: only {} nodes, with {} CPUs, are free then; start later, or add Flags=IGNORE_JOBS",
          count, cpus);
    }
    hosts.resize(count);
  }
  std::ranges::sort(hosts);
  hosts.erase(std::ranges::unique(hosts).begin(), hosts.end());
  Words names;
  for (const size_t host : hosts) {
    names.push_back(cluster.nodes[host].record.name);
    if (!isConfigured && rivals[host] != nullptr) {
      throw Error(
          "Requested reservation overlaps with another reservation: {} has {} then; add Flags=OVERLAP to allow it",
          *rivals[host], names.back());
    }
    if (isBusy(host)) {
      throw Error(
          "Requested nodes are busy: {} has a job that may still be running then; start later, or add "
          "Flags=IGNORE_JOBS",
          names.back());
    }
  }
  reservation.nodes = compressHosts(names);
  return hosts;
}

void watchEnd(Cluster& cluster, const Reservation& reservation) {
  cluster.reservationAlarm =
      std::min(cluster.reservationAlarm, reservation.days == 0 ? reservation.occurrenceAfter(0).end : kNever);
}

void install(Cluster& cluster, const Reservation& reservation, const std::vector<size_t>& hosts) {
  const auto found = cluster.reservations.find(reservation.name);
  if (found == cluster.reservations.end() || encode(found->second) != encode(reservation)) {
    std::set<size_t> whole;  // a job on any vnode of a machine's node would hold them all
    std::ranges::for_each(hosts, [&](size_t host) { whole.insert_range(cluster.config->partsBeside(host)); });
    cluster.scheduler->reserve(cluster.reservations[reservation.name] = reservation, {whole.begin(), whole.end()});
  }
  watchEnd(cluster, reservation);
}

void remove(Cluster& cluster, const std::string& name) {
  cluster.scheduler->unreserve(name);
  cluster.records.saveFact(kReservationFacts, name, "");
  cluster.reservations.erase(std::string(name));
}

bool isOver(const Cluster& cluster, const Reservation& reservation) {
  return reservation.occurrenceAfter(cluster.now.wall).begin == kNever;
}

bool isConfigured(const Cluster& cluster, const std::string& name) {
  return std::ranges::count(cluster.config->reservations, name, &Reservation::name) > 0;
}

void installConfigured(Cluster& cluster) {
  for (Reservation reservation : cluster.config->reservations) {
    if (!isOver(cluster, reservation)) {
      const std::vector<size_t> hosts = chooseNodes(cluster, reservation, true);
      install(cluster, reservation, hosts);
    }
  }
}

// As in Slurm: after its first user or account.
std::string nameFor(const Cluster& cluster, const Reservation& reservation) {
  const Words& list = reservation.users.empty() ? reservation.accounts : reservation.users;
  for (size_t number = 1;; ++number) {
    if (std::string name = fmt::format("{}_{}", list.empty() ? "resv" : list[0], number);
        !cluster.reservations.contains(name)) {
      return name;
    }
  }
}

Reservation draftOf(const Cluster& cluster, const ChangeReservation& call) {
  ReservationDraft draft;
  if (call.action == Action::kUpdate) {
    static_cast<Reservation&>(draft) = cluster.reservations.at(call.name);
  }
  for (const std::string& setting : call.settings) {
    draft.apply(setting);
  }
  draft.name = call.name.empty() ? nameFor(cluster, draft) : call.name;
  requirePlainName(draft.name);
  Reservation reservation = draft.finish(cluster.now.wall);
  if (isOver(cluster, reservation)) {
    throw Error("Invalid time specified: the reservation would be over already");
  }
  return reservation;
}

}  // namespace

void loadReservations(Cluster& cluster) {
  cluster.reservations.clear();
  installConfigured(cluster);
  for (const auto& [name, record] : cluster.records.loadFacts(kReservationFacts)) {
    try {
      if (!isConfigured(cluster, name)) {
        auto reservation = decode<Reservation>(record);
        const std::vector<size_t> hosts = hostsOf(cluster, reservation);
        reservation.nodes = hosts.empty() ? reservation.nodes : cluster.config->listOf(hosts);
        install(cluster, reservation, hosts);
      }
    } catch (const Error&) {
      cluster.actions.warnings.push_back(
          fmt::format("reservation {} is damaged, and is left out; make it again", name));
    }
  }
}

void tendReservations(Cluster& cluster) {
  if (std::exchange(cluster.hasNewHardware, false) &&
      std::ranges::any_of(cluster.config->reservations, &Reservation::cpuCount)) {
    installConfigured(cluster);
  }
  if (cluster.reservationAlarm > cluster.now.wall) {
    return;
  }
  cluster.reservationAlarm = kNever;
  for (const auto& [name, reservation] : std::map(cluster.reservations)) {
    isOver(cluster, reservation) ? remove(cluster, name) : watchEnd(cluster, reservation);
  }
}

Done changeReservation(Cluster& cluster, const Caller& caller, const ChangeReservation& call) {
  constexpr std::array kDeeds = {"create", "update", "delete"};
  if (call.action > Action::kDelete) {
    throw Error("the controller does not know this action; upgrade it");
  }
  authorize(cluster, caller, Role::kOperator,
            printable(fmt::format("{} reservation {:.80} {:.400}", kDeeds.at(static_cast<size_t>(call.action)),
                                  call.name, join(call.settings, " "))));
  if (isConfigured(cluster, call.name)) {
    throw Error("reservation {} is in berth.conf; change it there, and run `scontrol reconfigure`", call.name);
  }
  if (cluster.reservations.contains(call.name) == (call.action == Action::kCreate)) {
    throw call.action == Action::kCreate
        ? Error("Duplicate reservation name: {}", call.name)
        : Error("Requested reservation is invalid: there is no {:.80}", printable(call.name));
  }
  if (call.action == Action::kDelete) {
    remove(cluster, call.name);
    return {};
  }
  if (call.action == Action::kCreate && cluster.reservations.size() >= kReservationLimit) {
    throw Error("there are {} reservations, which is the limit; delete one", kReservationLimit);
  }
  Reservation reservation = draftOf(cluster, call);
  // What runs on the nodes that it has is no reason to refuse a change.
  const std::vector<size_t> hosts = chooseNodes(
      cluster, reservation, false,
      call.action == Action::kUpdate ? hostsOf(cluster, cluster.reservations.at(call.name)) : std::vector<size_t>());
  if (hosts.empty()) {
    throw Error("the reservation would have no nodes");
  }
  cluster.records.saveFact(kReservationFacts, reservation.name, encode(reservation));
  install(cluster, reservation, hosts);
  return {call.action == Action::kCreate ? fmt::format("Reservation created: {}\n", reservation.name)
                                         : "Reservation updated.\n"};
}

void requireAccess(const Cluster& cluster, const Caller& caller, Request& request) {
  if (request.reservation.empty()) {
    request.listedGroup.clear();
    request.isByAdmin = false;
    return;
  }
  const auto found = cluster.reservations.find(request.reservation);
  if (found == cluster.reservations.end()) {
    throw Error("Requested reservation is invalid: there is no {:.80}; `scontrol show reservation` lists them",
                printable(request.reservation));
  }
  const Reservation& reservation = found->second;
  if (const auto group = std::ranges::find_first_of(caller.groups, reservation.groups);
      group != caller.groups.end() && caller.user.uid == request.user.uid) {
    request.listedGroup = *group;
  }
  request.isByAdmin = request.isByAdmin || roleOf(cluster, caller) == Role::kAdmin;
  if (!reservation.admits(request)) {
    throw Error("Access denied to requested reservation: `scontrol show reservation {}` says who may use it",
                reservation.name);
  }
}

}  // namespace berth::controller
