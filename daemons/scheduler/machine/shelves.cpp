#include "daemons/scheduler/machine/shelves.hpp"

namespace berth::sched {

void Shelves::move(HostId host, const Place& from, const Place& to) {
  if (from == to) {
    return;
  }
  if (to.cpus > 0) {
    shelves_[to.key][to.cpus].emplace(to.memory, host);
  }
  if (from.cpus > 0) {
    const auto shelf = shelves_.find(from.key);
    const auto row = shelf->second.find(from.cpus);
    row->second.erase({from.memory, host});
    if (row->second.empty()) {
      shelf->second.erase(row);
    }
    if (shelf->second.empty()) {
      shelves_.erase(shelf);
    }
  }
}

Shelves::Cursor::Cursor(const Shelf& shelf, bool emptiestFirst, const Need& need)
    : shelf_(&shelf),
      emptiestFirst_(emptiestFirst),
      need_(need),
      row_(emptiestFirst ? std::prev(shelf.end()) : shelf.lower_bound(need.cpus)) {
  settle();
}

void Shelves::Cursor::leaveRow() {
  if (emptiestFirst_) {
    row_ = row_ == shelf_->begin() || row_->first <= need_.cpus ? shelf_->end() : std::prev(row_);
  } else {
    ++row_;
  }
}

// At the first node that does, in this row or a later one.
void Shelves::Cursor::settle() {
  while (!isAtEnd() && (row_->first < need_.cpus || row_->second.rbegin()->first < need_.memory)) {
    leaveRow();
  }
  if (!isAtEnd()) {
    const Row& row = row_->second;
    entry_ = row.begin()->first >= need_.memory ? row.begin() : row.lower_bound({need_.memory, 0});
  }
}

void Shelves::Cursor::advance() {
  if (++entry_ == row_->second.end()) {
    leaveRow();
    settle();
  }
}

void Shelves::Cursor::raise(const Need& need) {
  need_ = need;
  if (!isAtEnd() && (cpus() < need.cpus || memory() < need.memory)) {
    settle();
  }
}

}  // namespace berth::sched
