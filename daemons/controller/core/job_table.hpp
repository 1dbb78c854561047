#pragma once

#include <array>
#include <map>
#include <unordered_map>

#include "daemons/model/job.hpp"

namespace berth::controller {

// Jobs in the order of their ids. Each stays at one address. Among millions, a search of the tree would miss the cache
// at a dozen levels, so they are found through pages of neighbouring ids.
class JobTable {
 public:
  using Tree = std::map<JobId, Job>;

  [[nodiscard]] size_t size() const { return tree_.size(); }
  [[nodiscard]] bool empty() const { return tree_.empty(); }
  [[nodiscard]] auto begin() const { return tree_.begin(); }
  [[nodiscard]] auto end() const { return tree_.end(); }
  [[nodiscard]] auto after(JobId id) const { return tree_.upper_bound(id); }

  [[nodiscard]] Job* find(JobId id) const {
    const auto page = pages_.find(id / kPageSize);
    return page != pages_.end() && (page->second.present & bitOf(id)) != 0
               ? &page->second.entries.at(id % kPageSize)->second
               : nullptr;
  }
  [[nodiscard]] bool contains(JobId id) const { return find(id) != nullptr; }
  // It has to be there.
  [[nodiscard]] Job& at(JobId id) const { return pages_.at(id / kPageSize).entries.at(id % kPageSize)->second; }

  Job& add(Job job) {
    const JobId id = job.id;
    Page& page = pages_[id / kPageSize];
    page.present |= bitOf(id);
    return (page.entries.at(id % kPageSize) = tree_.emplace_hint(tree_.end(), id, std::move(job)))->second;
  }

  void erase(JobId id) {
    Page& page = pages_.at(id / kPageSize);
    tree_.erase(page.entries.at(id % kPageSize));
    page.present &= ~bitOf(id);
    if (page.present == 0) {
      pages_.erase(id / kPageSize);
    }
  }

 private:
  static constexpr JobId kPageSize = 64;

  struct Page {
    uint64_t present = 0;
    std::array<Tree::iterator, kPageSize> entries;
  };

  static uint64_t bitOf(JobId id) { return uint64_t{1} << (id % kPageSize); }

  Tree tree_;
  std::unordered_map<JobId, Page> pages_;
};

}  // namespace berth::controller
