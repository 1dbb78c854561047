#include "daemons/model/host_list.hpp"

#include <algorithm>
#include <tuple>

#include "common/error.hpp"
#include "common/text.hpp"
#include "daemons/model/units.hpp"

namespace berth {
namespace {

constexpr size_t kNameLimit = 255;
constexpr size_t kDigitLimit = 18;

Error badList(std::string_view list) {
  return Error("'{:.80}' is not a list of hosts; write it as in node[1-4,7],login", printable(list));
}

void requireFew(uint64_t count, size_t limit) {
  if (count > limit) {
    throw Error("a list of hosts is over the limit of {} names", limit);
  }
}

// The numbers between one pair of brackets. Each is as wide as the first of its range.
std::vector<std::string> expandNumbers(std::string_view ranges, std::string_view list, size_t limit) {
  std::vector<std::string> numbers;
  for (const std::string& range : splitFields(ranges, ',')) {
    const std::vector<std::string> ends = splitFields(range, '-');
    const std::optional<uint64_t> first = parseNumber(ends.front());
    const std::optional<uint64_t> last = parseNumber(ends.back());
    if (ends.size() > 2 || !first || !last || *first > *last ||
        std::max(ends.front().size(), ends.back().size()) > kDigitLimit) {
      throw badList(list);
    }
    requireFew(numbers.size() + *last - *first + 1, limit);
    for (uint64_t number = *first; number <= *last; ++number) {
      numbers.push_back(fmt::format("{:0{}}", number, ends.front().size()));
    }
  }
  return numbers;
}

// Takes one pattern off the front of `rest`.
std::vector<std::string> expandPattern(std::string_view& rest, std::string_view list, size_t limit) {
  std::vector<std::string> names = {""};
  while (!rest.empty() && !std::string_view(", \t\r\n").contains(rest[0])) {
    const bool isRange = rest[0] == '[';
    const size_t end = isRange ? rest.find(']') : std::min(rest.find_first_of("[], \t\r\n"), rest.size());
    if (end == 0 || end == std::string_view::npos) {
      throw badList(list);
    }
    const std::vector<std::string> endings =
        isRange ? expandNumbers(rest.substr(1, end - 1), list, limit) : std::vector{std::string(rest.substr(0, end))};
    requireFew(names.size() * endings.size(), limit);
    if (names.back().size() + endings.back().size() > kNameLimit) {
      throw badList(list);
    }
    std::vector<std::string> longer;
    for (const std::string& name : names) {
      std::ranges::transform(endings, std::back_inserter(longer), [&](const std::string& text) { return name + text; });
    }
    names = std::move(longer);
    rest.remove_prefix(end + (isRange ? 1 : 0));
  }
  return names;
}

struct Numbered {
  std::string_view prefix;
  std::string_view digits;

  explicit Numbered(std::string_view name) : prefix(name.substr(0, name.find_last_not_of("0123456789") + 1)) {
    prefix = name.size() - prefix.size() > kDigitLimit ? name : prefix;
    digits = name.substr(prefix.size());
  }
};

}  // namespace

std::vector<std::string> expandHosts(std::string_view list, size_t limit) {
  std::vector<std::string> names;
  for (std::string_view rest = list; !rest.empty(); rest.remove_prefix(rest.empty() ? 0 : 1)) {
    std::vector<std::string> more = expandPattern(rest, list, limit);
    requireFew(names.size() + more.size(), limit);
    std::erase(more, "");
    std::ranges::move(more, std::back_inserter(names));
  }
  return names;
}

std::string compressHosts(const std::vector<std::string>& names) {
  std::vector<std::string> patterns;
  for (size_t i = 0; i < names.size();) {
    const size_t start = i;
    const std::string_view prefix = Numbered(names[i]).prefix;
    std::vector<std::string> ranges;
    while (i < names.size() && Numbered(names[i]).prefix == prefix && prefix != names[i]) {
      const std::string_view first = Numbered(names[i]).digits;
      std::string_view last = first;
      uint64_t next = parseNumber(first).value_or(0) + 1;
      for (++i; i < names.size() && names[i] == fmt::format("{}{:0{}}", prefix, next, first.size()); ++i, ++next) {
        last = std::string_view(names[i]).substr(prefix.size());
      }
      ranges.push_back(first == last ? std::string(first) : fmt::format("{}-{}", first, last));
    }
    i = std::max(i, start + 1);
    patterns.push_back(i == start + 1 ? names[start] : fmt::format("{}[{}]", prefix, join(ranges, ",")));
  }
  return join(patterns, ",");
}

bool isNaturallyBefore(std::string_view left, std::string_view right) {
  const Numbered a(left);
  const Numbered b(right);
  return std::tuple(a.prefix, a.digits.size(), a.digits) < std::tuple(b.prefix, b.digits.size(), b.digits);
}

std::string compressCounts(const std::vector<uint64_t>& counts) {
  std::vector<std::string> runs;
  for (auto run = counts.begin(); run != counts.end();) {
    const auto end = std::find_if(run, counts.end(), [&](uint64_t count) { return count != *run; });
    runs.push_back(end - run == 1 ? std::to_string(*run) : fmt::format("{}(x{})", *run, end - run));
    run = end;
  }
  return join(runs, ",");
}

std::vector<uint64_t> expandCounts(std::string_view text) {
  std::vector<uint64_t> counts;
  for (const std::string& item : split(replaceAll(replaceAll(text, "(", ""), ")", ""), ',')) {
    const std::vector<std::string> parts = splitFields(item, 'x');
    counts.insert(counts.end(), parts.size() > 1 ? parseCount(parts[1]) : 1, parseCount(parts[0]));
  }
  return counts;
}

}  // namespace berth
