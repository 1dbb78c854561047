#include "daemons/model/job_id.hpp"

#include <algorithm>
#include <numeric>

#include "common/error.hpp"
#include "common/text.hpp"
#include "daemons/model/units.hpp"

namespace berth {
namespace {

// An array's ranges are saved again whenever one of its tasks starts.
constexpr size_t kRangeLimit = 30'000;

Error badArray(std::string_view text) {
  return Error("Invalid job array specification '{:.80}': write it as in 0-9,20-30:2%4, with ids up to {}",
               printable(text), kTaskIdLimit);
}

std::vector<uint32_t> parseTasks(std::string_view text) {
  std::vector<uint32_t> tasks;
  for (const std::string& item : splitFields(text, ',')) {
    const std::vector<std::string> parts = splitFields(item, ':');
    const std::vector<std::string> ends = splitFields(parts[0], '-');
    const std::optional<uint64_t> first = parseNumber(ends.front());
    const std::optional<uint64_t> last = parseNumber(ends.back());
    const uint64_t step = parts.size() == 2 ? parseNumber(parts[1]).value_or(0) : 1;
    if (parts.size() > 2 || ends.size() > 2 || !first || !last || *first > *last || step == 0 ||
        std::max(*last, step) > kTaskIdLimit || tasks.size() > kTaskIdLimit) {
      throw badArray(text);
    }
    for (uint64_t task = *first; task <= *last; task += step) {
      tasks.push_back(static_cast<uint32_t>(task));
    }
  }
  return tasks;
}

std::string_view unbracketed(std::string_view text) {
  return text.starts_with('[') && text.ends_with(']') ? text.substr(1, text.size() - 2) : text;
}

}  // namespace

std::string nameOfStep(uint32_t step) { return step == kBatchStep ? "batch" : std::to_string(step); }

Selector Selector::parse(std::string_view text) {
  const size_t dot = text.find('.');
  const std::string_view job = text.substr(0, dot);
  const size_t bar = job.find('_');
  const std::optional<uint64_t> id = parseNumber(job.substr(0, bar));
  const std::optional<uint64_t> step = text.ends_with(".batch") ? kBatchStep : parseNumber(text.substr(dot + 1));
  if (!id || *id == 0 || *id > INT64_MAX || (dot != std::string_view::npos && step.value_or(UINT64_MAX) > UINT32_MAX)) {
    throw Error("Invalid job id {:.80}", text.empty() ? "(it is empty)" : printable(text));
  }
  Selector selector{*id};
  if (bar != std::string_view::npos && job.substr(bar) != "_*") {
    const std::string_view tasks = unbracketed(job.substr(bar + 1));
    selector.tasks = IndexSet::of(parseTasks(tasks.substr(0, tasks.find('%'))));
  }
  if (dot != std::string_view::npos && step) {
    selector.step = static_cast<uint32_t>(*step);
  }
  return selector;
}

std::vector<Selector> Selector::parseList(std::string_view text) {
  std::vector<Selector> selectors;
  size_t start = 0;
  bool isInBrackets = false;
  for (size_t i = 0; i <= text.size(); ++i) {
    if (i == text.size() || ((text[i] == ',' || text[i] == ' ') && !isInBrackets)) {
      if (i > start) {
        selectors.push_back(parse(text.substr(start, i - start)));
      }
      start = i + 1;
    } else {
      isInBrackets = text[i] == '[' || (isInBrackets && text[i] != ']');
    }
  }
  return selectors;
}

std::string Selector::text() const {
  std::string result = std::to_string(id);
  if (!tasks.empty()) {
    result += tasks.size() == 1 ? "_" + tasks.text() : fmt::format("_[{}]", tasks.text());
  }
  return step ? fmt::format("{}.{}", result, nameOfStep(*step)) : result;
}

ArrayPart ArrayPart::parse(std::string_view text) {
  const size_t percent = text.find('%');
  std::vector<uint32_t> tasks = parseTasks(unbracketed(text.substr(0, percent)));
  ArrayPart array{.first = std::ranges::min(tasks), .last = std::ranges::max(tasks)};
  for (const uint32_t task : tasks) {
    array.step = std::gcd(array.step, task - array.first);
  }
  array.step = std::max(array.step, 1U);
  for (uint32_t& task : tasks) {
    task = (task - array.first) / array.step;
  }
  array.places = IndexSet::of(std::move(tasks));
  array.count = static_cast<uint32_t>(array.places.size());
  array.throttle = percent == std::string_view::npos ? 0 : static_cast<uint32_t>(parseCount(text.substr(percent + 1)));
  requireFewRanges(array.places);
  return array;
}

void ArrayPart::requireFewRanges(const IndexSet& places) {
  if (places.bounds.size() > 2 * kRangeLimit) {
    throw Error("an array would be over the limit of {} separate ranges", kRangeLimit);
  }
}

bool ArrayPart::isSound() const {
  return step > 0 && !places.empty() && places.bounds.size() <= 2 * kRangeLimit && last <= kTaskIdLimit &&
         first + (uint64_t{places.bounds.back() - 1} * step) <= last;
}

IndexSet ArrayPart::placesOf(const IndexSet& tasks) const {
  if (places.empty()) {
    return {};
  }
  const auto placeFrom = [&](uint64_t task) { return task <= first ? 0 : (task - first + step - 1) / step; };
  IndexSet wanted;
  // Only the runs of tasks that reach into this part.
  const auto passed = static_cast<size_t>(std::ranges::upper_bound(tasks.bounds, lowestTask()) - tasks.bounds.begin());
  for (size_t i = passed / 2 * 2; i < tasks.bounds.size() && placeFrom(tasks.bounds[i]) < places.bounds.back();
       i += 2) {
    const auto from = static_cast<uint32_t>(placeFrom(tasks.bounds[i]));
    const auto to = static_cast<uint32_t>(placeFrom(tasks.bounds[i + 1]));
    if (!wanted.empty() && wanted.bounds.back() == from) {
      wanted.bounds.back() = to;
    } else if (from < to) {
      wanted.bounds.insert(wanted.bounds.end(), {from, to});
    }
  }
  return wanted & places;
}

std::string ArrayPart::text() const {
  std::vector<std::string> ranges;
  for (size_t i = 0; i < places.bounds.size(); i += 2) {
    const uint32_t from = first + (places.bounds[i] * step);
    const uint32_t to = first + ((places.bounds[i + 1] - 1) * step);
    // As in Slurm, a short range with a step is spelt out.
    if (from < to && (step == 1 || (to - from > 10 && (to - from) / step >= 5))) {
      ranges.push_back(fmt::format("{}-{}{}", from, to, step == 1 ? "" : fmt::format(":{}", step)));
      continue;
    }
    for (uint64_t task = from; task <= to; task += step) {
      ranges.push_back(std::to_string(task));
    }
  }
  return join(ranges, ",") + (throttle > 0 && !isOneTask() ? fmt::format("%{}", throttle) : "");
}

}  // namespace berth
