#pragma once

#include "daemons/profiles/sources.hpp"

// From a merged file to CSV, with Slurm's columns.
namespace berth::profiles {

struct Selection {
  fs::path input;
  std::string series;  // Energy, Filesystem, Network or Tasks
  // Each is empty for all.
  std::string task;
  std::string step;
  std::string node;
};

// The names of the series' items.
Words listItems(const Selection& selection);

// Every sample or, for each table, the least, the most, the sum and the mean of each item.
void extractSeries(const Selection& selection, bool asTotals, const File& output);

// For each step, a line for each sample with one item of every table. Returns a line for each step on its peak.
std::string extractItem(const Selection& selection, const std::string& item, const File& output);

}  // namespace berth::profiles
