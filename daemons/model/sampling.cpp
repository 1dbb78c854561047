#include "daemons/model/sampling.hpp"

#include "common/error.hpp"
#include "common/text.hpp"

namespace berth {
namespace {

constexpr std::array kIntervals = {&Sampling::task, &Sampling::energy, &Sampling::network, &Sampling::filesystem};

Series parseOneSeries(std::string_view word) {
  const std::string name = toLower(trim(word));
  for (const Series series : kAllSeries) {
    if (name == kSeriesNames.at(std::to_underlying(series)) || (name == "lustre" && series == Series::kFilesystem)) {
      return series;
    }
  }
  throw Error("'{:.80}' is not task, energy, network or filesystem", printable(word));
}

}  // namespace

Sampling Sampling::parseIntervals(std::string_view text) {
  Sampling sampling;
  for (const std::string_view item : split(text, ',')) {
    const size_t equals = item.find('=');
    const Series series = item.contains('=') ? parseOneSeries(item.substr(0, equals)) : Series::kTask;
    sampling.*kIntervals.at(std::to_underlying(series)) = parseCount(trim(item.substr(equals + 1)));
  }
  return sampling;
}

Sampling Sampling::over(Sampling base) const {
  base.profiled = profiled ? profiled : base.profiled;
  for (const auto interval : kIntervals) {
    base.*interval = this->*interval ? this->*interval : base.*interval;
  }
  return base;
}

Seconds Sampling::intervalOf(Series series) const {
  return (this->*kIntervals.at(std::to_underlying(series))).value_or(0);
}

SeriesSet parseSeries(std::string_view text) {
  if (toLower(text) == "all") {
    return only(Series::kTask) | kNodeSeries;
  }
  SeriesSet set = 0;
  for (const std::string& word : split(toLower(text) == "none" ? "" : text, ',')) {
    set |= only(parseOneSeries(word));
  }
  return set;
}

}  // namespace berth
