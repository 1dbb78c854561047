#include <algorithm>

#include "common/text.hpp"
#include "daemons/wire/calls.hpp"

namespace berth {
namespace {

template <typename List, typename Item>
bool allows(const List& list, const Item& item) {
  return list.empty() || std::ranges::find(list, item) != list.end();
}

}  // namespace

bool JobFilter::passes(const Job& job) const {
  const Request& request = *job.request;
  const auto isWantedPartition = [&](const std::string& name) { return allows(partitions, name); };
  const auto isWantedNode = [&](const Share& share) { return std::ranges::binary_search(nodes, share.node); };
  return allows(users, request.user.uid) && allows(states, job.shownState()) && allows(names, job.name) &&
         allows(accounts, request.account) && (qos.empty() || allows(qos, request.qosName())) &&
         allows(reservations, request.reservation) && (until == 0 || job.submitted <= until) &&
         (partitions.empty() ||
          std::ranges::any_of(split(job.run ? job.run->partition : request.partitions, ','), isWantedPartition)) &&
         (nodes.empty() || (job.run && std::ranges::any_of(job.run->shares, isWantedNode)));
}

}  // namespace berth
