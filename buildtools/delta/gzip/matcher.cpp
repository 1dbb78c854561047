// The search with lazy matching that RFC 1951 describes in section 4, with the limits that gzip and zlib give it.
#include "buildtools/delta/gzip/matcher.hpp"

#include <vector>

#include "common/interrupt.hpp"

namespace berth::delta {
namespace {

constexpr size_t kShortest = 3;
constexpr size_t kLongest = 258;
constexpr size_t kWindow = 32768;
constexpr size_t kFarthest = kWindow - kLongest - kShortest - 1;
constexpr size_t kFarthestForShortest = 4096;

struct Limits {
  size_t good;  // with a repeat this long in hand, the search is a quarter as long
  size_t lazy;  // and with one this long, there is none
  size_t nice;  // a find that ends the search
  size_t tries;
};

class Chains {
 public:
  explicit Chains(View text) : text_(text) {}

  // Returns the last place before it with the same hash, or 0.
  size_t insert(size_t position) {
    if (position + kShortest > text_.size()) {
      return 0;
    }
    uint32_t& last =
        lastOfHash_[((size_t{text_[position]} << 10) ^ (size_t{text_[position + 1]} << 5) ^ text_[position + 2]) %
                    kWindow];
    return earlier_[position % kWindow] = std::exchange(last, static_cast<uint32_t>(position));
  }

  // The nearest of the longest repeats, if it is longer than `toBeat`.
  [[nodiscard]] Token search(size_t position, size_t place, size_t toBeat, const Limits& limits) const {
    const View ahead = text_.subspan(position, std::min(kLongest, text_.size() - position));
    Token best{position};
    size_t length = std::max(toBeat, kShortest - 1);
    for (size_t tries = toBeat >= limits.good ? limits.tries / 4 : limits.tries; tries > 0 && length < ahead.size();
         --tries) {
      if (const size_t same = text_[place + length] == ahead[length] ? commonLength(text_.subspan(place), ahead) : 0;
          same > length) {
        length = same;
        best = {position, same, position - place};
      }
      place = earlier_[place % kWindow];
      if (best.length >= limits.nice || place == 0 || position - place >= kFarthest) {
        break;
      }
    }
    return best.length == kShortest && best.distance > kFarthestForShortest ? Token{position} : best;
  }

 private:
  View text_;
  std::vector<uint32_t> lastOfHash_ = std::vector<uint32_t>(kWindow);
  std::vector<uint32_t> earlier_ = std::vector<uint32_t>(kWindow);
};

}  // namespace

// A repeat is held back for one byte, and gives way if a longer one starts there.
void forEachToken(View text, bool isBest, const std::function<void(const Token&)>& visit) {
  const Limits limits = isBest ? Limits{32, 258, 258, 4096} : Limits{8, 16, 128, 128};
  Chains chains(text);
  Token held{.length = 0};
  for (size_t position = 0; position < text.size(); ++position) {
    const size_t place = chains.insert(position);
    const bool isWorthSearching = place != 0 && held.length < limits.lazy && position - place <= kFarthest;
    const Token found = isWorthSearching ? chains.search(position, place, held.length, limits) : Token{position};
    if (held.distance != 0 && found.distance == 0) {
      visit(held);
      while (position + 1 < held.position + held.length) {
        chains.insert(++position);
      }
      held = {.length = 0};
      throwIfInterrupted();
    } else {
      if (held.length > 0) {
        visit({held.position});
      }
      held = found;
    }
  }
  if (held.length > 0) {
    visit(held);
  }
}

}  // namespace berth::delta
