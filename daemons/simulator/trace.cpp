#include "daemons/simulator/trace.hpp"

#include <zlib.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <memory>
#include <optional>
#include <utility>

#include "common/error.hpp"
#include "common/text.hpp"

namespace berth::simulator {
namespace {

constexpr size_t kSizeLimit = size_t{2} << 30;
constexpr std::string_view kSpace = " \t";
// For a trace that does not say: a Monday.
constexpr Time kUsualStart = 946857600;
constexpr Time kLatestStart = Time{1} << 33;

// Counted from zero. The last three are of no use here.
enum Column : uint8_t {
  kSubmit = 1,
  kRun = 3,
  kGivenCpus = 4,
  kWantedCpus = 7,
  kEstimate = 8,
  kUser = 11,
  kGroup = 12,
  kQueue = 14,
  kColumns = 15
};
using Row = std::array<int64_t, kColumns>;

std::optional<Row> parseRow(std::string_view line) {
  Row row{};
  for (int64_t& cell : row) {
    line.remove_prefix(std::min(line.find_first_not_of(kSpace), line.size()));
    const std::string_view word = line.substr(0, line.find_first_of(kSpace));
    double number = 0;
    const auto [end, error] = std::from_chars(word.begin(), word.end(), number);
    if (error != std::errc() || end != word.end() || !std::isfinite(number)) {
      return std::nullopt;
    }
    cell = static_cast<int64_t>(std::ceil(std::clamp(number, -1.0, 1e15)));
    line.remove_prefix(word.size());
  }
  return row;
}

void readHeader(std::string_view line, Trace& trace) {
  const size_t colon = std::min(line.find(':'), line.size() - 1);
  const std::string key = toLower(trim(line.substr(1, std::max<size_t>(colon, 1) - 1)));
  const std::string_view value = trim(line.substr(colon + 1));
  const uint64_t number = parseNumber(value.substr(0, value.find_first_of(kSpace))).value_or(0);
  if (key == "maxnodes") {
    trace.nodes = number;
  } else if (key == "maxprocs") {
    trace.cpus = number;
  } else if (key == "unixstarttime" && number > 0 && number < kLatestStart) {
    trace.start = static_cast<Time>(number);
  }
}

// Empty if it is a job.
std::string_view flawOf(const Row& row, int64_t cpus) {
  if (row[kSubmit] < 0 || std::cmp_greater(row[kSubmit], kDurationLimit)) {
    return "its submit time is unknown, or past 100 years";
  }
  if (row[kRun] <= 0) {
    return "its run time is not positive";
  }
  if (cpus <= 0 || std::cmp_greater(cpus, kCountLimit)) {
    return "its number of processors is not valid";
  }
  return std::max(row[kRun], row[kEstimate]) > static_cast<Time>(kDurationLimit) / 10 ? "it is longer than 10 years"
                                                                                      : "";
}

void settleLimits(Trace& trace) {
  if (std::ranges::none_of(trace.jobs, &TraceJob::limit)) {
    trace.commonLimit = std::ranges::max(trace.jobs, {}, &TraceJob::run).run;
  }
  for (TraceJob& job : trace.jobs) {
    job.limit = std::max(job.limit, trace.commonLimit);
    job.run = std::min(job.run, job.limit);
  }
  if (const size_t count = std::erase_if(trace.jobs, [](const TraceJob& job) { return job.limit == 0; })) {
    trace.skipped["its estimate is not positive"] = count;
  }
}

}  // namespace

Trace Trace::parse(std::string_view text, const std::string& origin) {
  requireText(text, origin);
  Trace trace{.start = kUsualStart};
  for (const Line& whole : splitLines(text)) {
    const std::string_view line = trim(whole.text);
    if (line.starts_with(';')) {
      readHeader(line, trace);
    } else if (const std::optional<Row> parsed = parseRow(line)) {
      const Row& row = *parsed;
      const int64_t cpus = row[kWantedCpus] > 0 ? row[kWantedCpus] : row[kGivenCpus];
      if (const std::string_view flaw = flawOf(row, cpus); !flaw.empty()) {
        ++trace.skipped[std::string(flaw)];
        continue;
      }
      trace.jobs.push_back({row[kSubmit], static_cast<Seconds>(row[kRun]),
                            static_cast<Seconds>(std::max<int64_t>(row[kEstimate], 0)), static_cast<uint64_t>(cpus),
                            row[kUser], row[kGroup], row[kQueue]});
    } else if (!line.empty()) {
      ++trace.skipped["it is not a whole row of numbers"];
    }
  }
  if (trace.jobs.empty()) {
    throw Error("{} has no job in the Standard Workload Format, which has 18 numbers in each line{}", origin,
                trace.skipped.empty() ? "" : "; a row was left out because " + trace.skipped.begin()->first);
  }
  settleLimits(trace);
  std::ranges::stable_sort(trace.jobs, {}, &TraceJob::submitted);
  return trace;
}

Trace Trace::load(const std::string& file) {
  const std::unique_ptr<gzFile_s, int (*)(gzFile)> input(gzopen(file.c_str(), "rb"), gzclose);
  if (!input) {
    throw systemError("read", file);
  }
  std::string text;
  std::vector<char> buffer(size_t{1} << 18);
  for (size_t size = 0; (size = gzfread(buffer.data(), 1, buffer.size(), input.get())) > 0;) {
    if (text.append(buffer.data(), size).size() > kSizeLimit) {
      throw Error("{} is over the limit of {} GiB; replay a part of it", file, kSizeLimit >> 30);
    }
  }
  int code = Z_OK;
  if (const char* problem = gzerror(input.get(), &code); code != Z_OK) {
    throw Error("cannot read {}", problem);
  }
  return parse(text, file);
}

}  // namespace berth::simulator
