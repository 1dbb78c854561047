#pragma once

#include <string>
#include <vector>

// Line plots, for pages that need no other file.
namespace berth::plots {

// Lines over the same labelled places. A value that is not a number leaves a gap.
struct Plot {
  std::string title;
  std::string unit;
  std::vector<std::string> labels;  // an empty one has no tick
  std::vector<std::vector<double>> lines;
  bool isLogarithmic = false;
  std::vector<std::string> names;  // of the lines, for a legend
};

const char* colourOf(size_t line);
std::string figureOf(const Plot& plot);
// All up to and with the heading.
std::string pageHead(const std::string& title);

}  // namespace berth::plots
