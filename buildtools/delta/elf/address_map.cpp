#include "buildtools/delta/elf/address_map.hpp"

#include <algorithm>
#include <map>
#include <queue>

namespace berth::delta {
namespace {

// Each shift holds from its key up to the next.
using Shifts = std::map<uint64_t, int64_t>;

int64_t shiftIn(const Shifts& shifts, uint64_t key) { return std::prev(shifts.upper_bound(key))->second; }

// By file offset. An old byte goes with the longest copy of it, and one that is in no copy with the byte before.
Shifts shiftsOfBytes(Alignment copies) {
  // A short copy from afar is a likeness, not a move.
  int64_t mainShift = 0;
  std::erase_if(copies, [&](const Copy& copy) {
    mainShift = copy.length >= kMainLineLength ? copy.shift() : mainShift;
    return copy.length < 32 && std::abs(copy.shift() - mainShift) > 4096;
  });
  std::ranges::sort(copies, {}, [](const Copy& copy) { return std::pair(copy.from, copy.to); });
  const auto isShorter = [](const Copy& a, const Copy& b) {
    return std::pair(a.length, a.to) < std::pair(b.length, b.to);
  };
  std::priority_queue<Copy, Alignment, decltype(isShorter)> open;

  Shifts shifts = {{0, 0}};
  auto next = copies.begin();
  for (uint64_t position = 0; next != copies.end() || !open.empty();) {
    for (; next != copies.end() && next->from <= position; ++next) {
      open.push(*next);
    }
    while (!open.empty() && open.top().from + open.top().length <= position) {
      open.pop();
    }
    if (!open.empty() && open.top().shift() != shifts.rbegin()->second) {
      shifts.insert_or_assign(shifts.end(), position, open.top().shift());
    }
    position = std::min(next != copies.end() ? next->from : UINT32_MAX,
                        open.empty() ? UINT32_MAX : open.top().from + open.top().length);
  }
  return shifts;
}

}  // namespace

AddressMap::AddressMap(const Layout& old, const Alignment& alignment, const Moves& moves) {
  const Shifts ofBytes = shiftsOfBytes(alignment);
  Shifts shifts = {{0, 0}};
  const auto place = [&](uint64_t offset, uint64_t size, uint64_t address, int64_t further) {
    shifts[address] = shiftIn(ofBytes, offset) + further;
    for (auto it = ofBytes.upper_bound(offset); it != ofBytes.end() && it->first - offset < size; ++it) {
      shifts.insert_or_assign(shifts.end(), address + (it->first - offset), it->second + further);
    }
  };
  for (size_t i = 0; i < old.loads.size(); ++i) {
    place(old.loads[i].p_offset, old.loads[i].p_filesz, old.loads[i].p_vaddr, moves.segmentShifts.at(i));
  }
  place(0, UINT32_MAX, old.addressForOffset(0), 0);

  for (const Correction& correction : moves.corrections) {
    const int64_t after = shiftIn(shifts, correction.last + 1);
    shifts.erase(shifts.lower_bound(correction.first), shifts.upper_bound(correction.last));
    shifts[correction.first] = correction.shift;
    shifts[correction.last + 1] = after;
  }

  pieces_.reserve(shifts.size());
  for (const auto& [start, shift] : shifts) {
    pieces_.push_back({start, shift});
  }
  // Several pages for each piece keep most searches to one step. No page is so large that a search takes long.
  const uint64_t top = pieces_.back().start;
  pageBits_ = std::min(std::bit_width(top / (16 * pieces_.size())), 12);
  firstOfPage_.resize((top >> pageBits_) + 1);
  uint32_t piece = 0;
  for (uint64_t page = 0; page < firstOfPage_.size(); ++page) {
    while (piece + 1 < pieces_.size() && pieces_[piece + 1].start <= page << pageBits_) {
      ++piece;
    }
    firstOfPage_[page] = piece;
  }
}

}  // namespace berth::delta
