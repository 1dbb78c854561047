#include "daemons/plots/plot.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "common/text.hpp"

namespace berth::plots {
namespace {

// They can be told apart with any kind of colour blindness.
constexpr std::array kColours = {"#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9"};
constexpr double kLeft = 64;
constexpr double kTop = 12;
constexpr double kWidth = 440;
constexpr double kHeight = 220;

constexpr std::string_view kStyle =
    "body{font:15px sans-serif;max-width:1100px;margin:2em auto;padding:0 1em;color:#222}"
    "td,th{padding:.3em .5em;text-align:right;border-bottom:1px solid "
    "#ddd}td:first-child,th:first-child{text-align:left}"
    "table{border-collapse:collapse;font-size:14px}figure{display:inline-block;margin:1.5em 1em 0 "
    "0;width:520px;max-width:100%}"
    "figcaption{font-weight:bold}svg{font-size:12px}small{font-weight:normal}"
    ".facts th,.facts td{text-align:left}details{border-top:1px solid #ddd;padding:.6em 0}summary{cursor:pointer}";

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

std::string legendOf(const Plot& plot) {
  std::string html;
  for (size_t line = 0; line < plot.names.size(); ++line) {
    html += plot.names[line].empty() ? ""
                                     : fmt::format(R"( <small><span style="color:{}">&#9632;</span>&nbsp;{}</small>)",
                                                   colourOf(line), asHtml(plot.names[line]));
  }
  return html;
}

}  // namespace

const char* colourOf(size_t line) { return kColours.at(line % kColours.size()); }

std::string pageHead(const std::string& title) {
  return fmt::format(
      "<!DOCTYPE html>\n<html lang=\"en\"><meta charset=\"utf-8\"><title>{0}</title><style>{1}</style>\n<h1>{0}</h1>\n",
      asHtml(title), kStyle);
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
  std::string svg =
      fmt::format(R"(<figure><figcaption>{0}{1}</figcaption><svg viewBox="0 0 520 280" role="img" aria-label="{0}">)",
                  plot.title, legendOf(plot));
  for (const double tick : ticks) {
    svg += fmt::format(
        R"(<path d="M{0} {1:.1f}h{2}" stroke="#ddd"/><text x="{3}" y="{1:.1f}" dy="4" text-anchor="end">{4:.7g}</text>)",
        kLeft, y(tick), kWidth, kLeft - 6, tick);
  }
  for (size_t place = 0; place < plot.labels.size(); ++place) {
    svg += plot.labels[place].empty() ? ""
                                      : fmt::format(R"(<text x="{:.1f}" y="250" text-anchor="middle">{}</text>)",
                                                    x(place), asHtml(plot.labels[place]));
  }
  svg += fmt::format(R"(<text x="{}" y="272" text-anchor="middle" fill="#666">{}</text>)", kLeft + (kWidth / 2),
                     plot.unit);
  for (size_t index = 0; index < plot.lines.size(); ++index) {
    std::string path;
    const std::vector<double>& line = plot.lines[index];
    for (size_t place = 0; place < line.size(); ++place) {
      const bool isJoined = place > 0 && !std::isnan(line[place - 1]);
      path += std::isnan(line[place])
                  ? ""
                  : fmt::format("{}{:.1f} {:.1f}h0", isJoined ? 'L' : 'M', x(place), y(line[place]));
    }
    svg += fmt::format(R"(<path d="{}" fill="none" stroke="{}" stroke-width="2" stroke-linecap="round"/>)", path,
                       colourOf(index));
  }
  return svg + "</svg></figure>\n";
}

}  // namespace berth::plots
