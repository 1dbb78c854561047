#pragma once

#include <map>
#include <set>

#include "daemons/scheduler/machine/timeline.hpp"

namespace berth::sched {

// Nodes by what they have free, so that a search looks only at those that could do. A booked node stands on two
// shelves: one for the jobs that its first booking does not hinder, and one with what is left for the others.
class Shelves {
 public:
  struct Key {
    const Booking* booking = nullptr;
    bool isBesideBooking = false;
    int64_t gpus = 0;
    auto operator<=>(const Key&) const = default;
  };

  struct Place {
    Key key;
    int64_t cpus = 0;  // zero if it stands nowhere
    int64_t memory = 0;
    bool operator==(const Place&) const = default;
  };

  using Row = std::set<std::pair<int64_t, HostId>>;  // by memory
  using Shelf = std::map<int64_t, Row>;              // by CPUs

  // Goes through the nodes of one shelf that meet a need.
  class Cursor {
   public:
    Cursor(const Shelf& shelf, bool emptiestFirst, const Need& need);

    [[nodiscard]] bool isAtEnd() const { return row_ == shelf_->end(); }
    [[nodiscard]] int64_t cpus() const { return row_->first; }
    [[nodiscard]] int64_t memory() const { return entry_->first; }
    [[nodiscard]] HostId host() const { return entry_->second; }
    void advance();
    // Stays where it is if that node still does.
    void raise(const Need& need);

   private:
    void leaveRow();
    void settle();

    const Shelf* shelf_;
    bool emptiestFirst_;
    Need need_;
    Shelf::const_iterator row_;
    Row::const_iterator entry_;
  };

  void move(HostId host, const Place& from, const Place& to);

  [[nodiscard]] const std::map<Key, Shelf>& all() const { return shelves_; }

 private:
  std::map<Key, Shelf> shelves_;
};

}  // namespace berth::sched
