#include "daemons/simulator/page.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <functional>

#include "common/text.hpp"

namespace berth::simulator {
namespace {

using fmt::format;

// They can be told apart with any kind of colour blindness.
constexpr std::array kColours = {"#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9"};
constexpr double kLeft = 64;
constexpr double kTop = 12;
constexpr double kWidth = 440;
constexpr double kHeight = 220;
constexpr size_t kPeriods = 100;

constexpr std::string_view kStyle =
    "body{font:15px sans-serif;max-width:1100px;margin:2em auto;padding:0 1em;color:#222}"
    "td,th{padding:.3em .8em;text-align:right;border-bottom:1px solid "
    "#ddd}td:first-child,th:first-child{text-align:left}"
    "table{border-collapse:collapse}figure{display:inline-block;margin:1.5em 1em 0 0;width:520px;max-width:100%}"
    "figcaption{font-weight:bold}svg{font-size:12px}";

// One line for each result, over the same labelled places. A value that is not a number leaves a gap.
struct Plot {
  std::string title;
  std::string unit;
  Words labels;  // an empty one has no tick
  std::vector<std::vector<double>> lines;
  bool isLogarithmic = false;
};

const char* colourOf(size_t index) { return kColours.at(index % kColours.size()); }

// Round numbers, from the bottom to at least the highest value.
std::vector<double> ticksFor(const Plot& plot) {
  double highest = 1;
  for (const std::vector<double>& line : plot.lines) {
    std::ranges::for_each(line, [&](double value) { highest = std::fmax(highest, value); });
  }
  double step = std::pow(10, std::floor(std::log10(highest / 5)));
  const double coarse = highest / step <= 30 ? 5 : 10;
  step *= highest / step <= 12 ? 2 : coarse;
  std::vector<double> ticks = {plot.isLogarithmic ? 1.0 : 0.0};
  while (ticks.size() < 2 || ticks.back() < highest) {
    ticks.push_back(plot.isLogarithmic ? ticks.back() * 10 : ticks.back() + step);
  }
  return ticks;
}

std::string figureOf(const Plot& plot) {
  const std::vector<double> ticks = ticksFor(plot);
  const auto x = [&](size_t place) {
    return kLeft + (kWidth * (static_cast<double>(place) + 0.5) / static_cast<double>(plot.labels.size()));
  };
  const auto y = [&](double value) {
    return kTop + (kHeight * (1 - (plot.isLogarithmic ? std::log(std::max(value, 1.0)) / std::log(ticks.back())
                                                      : value / ticks.back())));
  };
  std::string svg = format(
      R"(<figure><figcaption>{0}</figcaption><svg viewBox="0 0 520 280" role="img" aria-label="{0}">)", plot.title);
  for (const double tick : ticks) {
    svg += format(
        R"(<path d="M{0} {1:.1f}h{2}" stroke="#ddd"/><text x="{3}" y="{1:.1f}" dy="4" text-anchor="end">{4:.7g}</text>)",
        kLeft, y(tick), kWidth, kLeft - 6, tick);
  }
  for (size_t place = 0; place < plot.labels.size(); ++place) {
    svg += plot.labels[place].empty() ? ""
                                      : format(R"(<text x="{:.1f}" y="250" text-anchor="middle">{}</text>)", x(place),
                                               asHtml(plot.labels[place]));
  }
  svg += format(R"(<text x="{}" y="272" text-anchor="middle" fill="#666">{}</text>)", kLeft + (kWidth / 2), plot.unit);
  for (size_t index = 0; index < plot.lines.size(); ++index) {
    std::string path;
    const std::vector<double>& line = plot.lines[index];
    for (size_t place = 0; place < line.size(); ++place) {
      const bool isJoined = place > 0 && !std::isnan(line[place - 1]);
      path +=
          std::isnan(line[place]) ? "" : format("{}{:.1f} {:.1f}h0", isJoined ? 'L' : 'M', x(place), y(line[place]));
    }
    svg += format(R"(<path d="{}" fill="none" stroke="{}" stroke-width="2" stroke-linecap="round"/>)", path,
                  colourOf(index));
  }
  return svg + "</svg></figure>\n";
}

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
    days[place] = format("{:.3g}", static_cast<double>(period) * static_cast<double>(place) / 86400);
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
    rows.push_back({result.name, std::to_string(result.outcomes.size()), format("{:.1f}", result.meanWait),
                    std::to_string(result.maxWait), format("{:.2f}", result.meanSlowdown),
                    format("{:.4f}", result.utilization)});
  }
  return rows;
}

Words remarksOn(const Trace& trace, const std::vector<Result>& results) {
  Words remarks;
  if (trace.commonLimit > 0) {
    remarks.push_back(
        format("No job has an estimate, so all have the longest run, {} s, as their limit.", trace.commonLimit));
  }
  const bool areAlike =
      std::ranges::all_of(results, [&](const Result& result) { return result.skipped == results[0].skipped; });
  for (const Result& result : results) {
    for (const auto& [reason, count] : areAlike && &result != results.data() ? Skipped() : result.skipped) {
      remarks.push_back(format("Skipped {} row{}{}: {}.", count, count == 1 ? "" : "s",
                               areAlike ? "" : " under " + result.name, reason));
    }
    if (result.preemptions > 0) {
      remarks.push_back(format("Preemptions under {}: {}.", result.name, result.preemptions));
    }
  }
  return remarks;
}

std::string comparisonPage(const std::string& traceName, const Trace& trace, const std::vector<Result>& results) {
  std::string page = format(
      "<!DOCTYPE html>\n<html lang=\"en\"><meta charset=\"utf-8\"><title>{0}</title><style>{1}</style>\n<h1>Policies "
      "on {0}</h1>\n<table>\n",
      asHtml(traceName), kStyle);
  const std::vector<Words> rows = tableOf(results);
  page += "<tr><th>" + join(rows[0], "<th>") + "\n";
  for (size_t i = 1; i < rows.size(); ++i) {
    page += format("<tr><td><span style=\"color:{}\">&#9632;</span> {}<td>{}\n", colourOf(i - 1), asHtml(rows[i][0]),
                   join({rows[i].begin() + 1, rows[i].end()}, "<td>"));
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
