#include "daemons/simulator/page.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <functional>

#include "common/text.hpp"
#include "daemons/plots/plot.hpp"

namespace berth::simulator {
namespace {

using plots::Plot;

constexpr size_t kPeriods = 100;

// The mean of a value, over the jobs at each place.
template <typename PlaceOf, typename ValueOf>
Plot meansOf(Plot plot, const std::vector<Result>& results, PlaceOf placeOf, ValueOf valueOf) {
  for (const Result& result : results) {
    std::vector<double>& line = plot.lines.emplace_back(plot.labels.size());
    std::vector<double> counts(line.size());
    for (const Replayed& outcome : result.outcomes) {
      const size_t place = std::min<size_t>(placeOf(outcome), line.size() - 1);
      line[place] += std::invoke(valueOf, outcome);
      ++counts[place];
    }
    std::ranges::transform(line, counts, line.begin(),
                           [](double sum, double count) { return count > 0 ? sum / count : NAN; });
  }
  return plot;
}

Plot waitsOf(const std::vector<Result>& results) {
  constexpr std::array<Seconds, 8> kWaits = {0, 60, 600, 3600, 14400, 43200, 86400, 259200};
  Plot plot{
      "Jobs that waited longer, in percent", "wait", {"0", "1 min", "10 min", "1 h", "4 h", "12 h", "1 d", "3 d"}};
  for (const Result& result : results) {
    std::vector<double>& line = plot.lines.emplace_back();
    for (const Seconds wait : kWaits) {
      const auto count =
          std::ranges::count_if(result.outcomes, [&](const Replayed& outcome) { return outcome.wait > wait; });
      line.push_back(100 * static_cast<double>(count) / static_cast<double>(result.outcomes.size()));
    }
  }
  return plot;
}

std::vector<Plot> plotsOf(const Trace& trace, const std::vector<Result>& results) {
  constexpr std::array<Seconds, 5> kRuns = {60, 600, 3600, 14400, 43200};
  const auto hoursWaited = [](const Replayed& outcome) { return static_cast<double>(outcome.wait) / 3600; };
  Words widths;
  for (uint64_t most = 1, widest = std::ranges::max(trace.jobs, {}, &TraceJob::cpus).cpus; most < 4 * widest;
       most *= 4) {
    widths.push_back(std::to_string(most));
  }
  const Time period = (trace.jobs.back().submitted / static_cast<Time>(kPeriods)) + 1;
  Words days(kPeriods);
  for (size_t place = 0; place < kPeriods; place += kPeriods / 5) {
    days[place] = fmt::format("{:.3g}", static_cast<double>(period) * static_cast<double>(place) / 86400);
  }
  return {meansOf(
              {"Mean bounded slowdown", "run time, up to", {"1 min", "10 min", "1 h", "4 h", "12 h", "more"}, {}, true},
              results,
              [&](const Replayed& outcome) { return std::ranges::lower_bound(kRuns, outcome.run) - kRuns.begin(); },
              &Replayed::boundedSlowdown),
          waitsOf(results),
          meansOf(
              {"Mean wait by size, in hours", "CPUs, up to", widths}, results,
              [](const Replayed& outcome) { return (std::bit_width(outcome.cpus - 1) + 1) / 2; }, hoursWaited),
          meansOf(
              {"Mean wait over time, in hours", "day of submission", days}, results,
              [&](const Replayed& outcome) { return outcome.submitted / period; }, hoursWaited)};
}

}  // namespace

std::vector<Words> tableOf(const std::vector<Result>& results) {
  std::vector<Words> rows = {{"policy", "jobs", "mean_wait_s", "max_wait_s", "mean_bounded_slowdown", "utilization"}};
  for (const Result& result : results) {
    rows.push_back({result.name, std::to_string(result.outcomes.size()), fmt::format("{:.1f}", result.meanWait),
                    std::to_string(result.maxWait), fmt::format("{:.2f}", result.meanSlowdown),
                    fmt::format("{:.4f}", result.utilization)});
  }
  return rows;
}

Words remarksOn(const Trace& trace, const std::vector<Result>& results) {
  Words remarks;
  if (trace.commonLimit > 0) {
    remarks.push_back(
        fmt::format("No job has an estimate, so all have the longest run, {} s, as their limit.", trace.commonLimit));
  }
  const bool areAlike =
      std::ranges::all_of(results, [&](const Result& result) { return result.skipped == results[0].skipped; });
  for (const Result& result : results) {
    for (const auto& [reason, count] : areAlike && &result != results.data() ? Skipped() : result.skipped) {
      remarks.push_back(fmt::format("Skipped {} row{}{}: {}.", count, count == 1 ? "" : "s",
                                    areAlike ? "" : " under " + result.name, reason));
    }
    if (result.preemptions > 0) {
      remarks.push_back(fmt::format("Preemptions under {}: {}.", result.name, result.preemptions));
    }
  }
  return remarks;
}

std::string comparisonPage(const std::string& traceName, const Trace& trace, const std::vector<Result>& results) {
  std::string page = plots::pageHead("Policies on " + traceName) + "<table>\n";
  const std::vector<Words> rows = tableOf(results);
  page += "<tr><th>" + join(rows[0], "<th>") + "\n";
  for (size_t i = 1; i < rows.size(); ++i) {
    page += fmt::format("<tr><td><span style=\"color:{}\">&#9632;</span> {}<td>{}\n", plots::colourOf(i - 1),
                        asHtml(rows[i][0]), join({rows[i].begin() + 1, rows[i].end()}, "<td>"));
  }
  page += "</table>\n";
  for (const std::string& remark : remarksOn(trace, results)) {
    page += "<p>" + asHtml(remark) + "\n";
  }
  page += "<div>\n";
  for (const Plot& plot : plotsOf(trace, results)) {
    page += figureOf(plot);
  }
  return page + "</div></html>\n";
}

}  // namespace berth::simulator
