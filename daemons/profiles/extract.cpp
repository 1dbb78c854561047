#include "daemons/profiles/extract.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <ranges>

#include "common/error.hpp"
#include "common/text.hpp"

namespace berth::profiles {
namespace {

struct Found {
  std::string step;
  std::string node;
  std::string task;
  h5::Table table;
};

void forEachFound(const Selection& selection, const std::function<void(Found)>& take) {
  const auto allows = [](const std::string& wanted, const std::string& name) {
    return wanted.empty() || wanted == name;
  };
  withFile(selection.input, [&](hid_t file) {
    bool isAnyFound = false;
    forEachNode(file, [&](const std::string& step, const std::string& node, hid_t group) {
      if (allows(selection.step, step) && allows(selection.node, node)) {
        forEachTable(group, selection.series, [&](const std::string& task, hid_t dataset) {
          if (allows(selection.task, task)) {
            take({step, node, task, h5::Table::read(dataset)});
            isAnyFound = true;
          }
        });
      }
    });
    if (!isAnyFound) {
      throw Error("it has no such series {}; see the job's --profile, and `sacct -o UsageNotes`", selection.series);
    }
  });
}

// Names come from the file. One that a spreadsheet would take for a formula gets a quote mark before it.
std::string cell(const std::string& name) {
  const std::string text = name.find_first_of("=+-@\t\r") == 0 ? "'" + name : name;
  return text.find_first_of(",\"\r\n") == std::string::npos ? text : '"' + replaceAll(text, "\"", "\"\"") + '"';
}

void addNumber(std::string& line, double value, bool isInteger) {
  if (isInteger) {
    fmt::format_to(std::back_inserter(line), ",{}", static_cast<uint64_t>(value));
  } else {
    fmt::format_to(std::back_inserter(line), ",{:.6f}", value);
  }
}

std::string placeOf(const Found& found) {
  return cell(found.step) + "," + cell(found.node) + (found.task.empty() ? "" : "," + cell(found.task));
}

std::string headingsOf(const Found& found, bool asTotals) {
  std::string line = found.task.empty() ? "Step,Node" : "Step,Node,Series";
  for (const auto& [place, column] : std::views::enumerate(found.table.columns)) {
    for (const std::string& prefix : asTotals&& place > 0 ? Words{"Min_", "Max_", "Sum_", "Avg_"} : Words{""}) {
      line += "," + cell(prefix + column.name);
    }
  }
  return line + "\n";
}

// The first column is the time, of which only the last counts.
std::string totalsOf(const Found& found) {
  const h5::Table& table = found.table;
  std::string line = placeOf(found);
  addNumber(line, table.at(table.rows() - 1, 0), true);
  for (size_t column = 1; column < table.columns.size(); ++column) {
    const auto values = table.values | std::views::drop(column) | std::views::stride(table.columns.size());
    const double sum = std::ranges::fold_left(values, 0.0, std::plus());
    for (const double value : {std::ranges::min(values), std::ranges::max(values), sum}) {
      addNumber(line, value, table.columns[column].isInteger);
    }
    addNumber(line, sum / static_cast<double>(table.rows()), false);
  }
  return line + "\n";
}

std::string samplesOf(const Found& found) {
  const std::string place = placeOf(found);
  std::string text;
  for (size_t row = 0; row < found.table.rows(); ++row) {
    text += place;
    for (size_t column = 0; column < found.table.columns.size(); ++column) {
      addNumber(text, found.table.at(row, column), found.table.columns[column].isInteger);
    }
    text += '\n';
  }
  return text;
}

// One item of one table.
struct Item {
  std::string name;
  std::vector<std::pair<double, double>> samples;  // after its time
};

std::string writeItems(const std::string& step, const std::vector<Item>& items, bool isInteger, const File& output) {
  std::string text = "Step,ElapsedTime,Min Node,Min Value,Max Node,Max Value,Total Value,Avg Value,Num Nodes";
  size_t rows = 0;
  for (const Item& item : items) {
    text += "," + item.name;
    rows = std::max(rows, item.samples.size());
  }
  output.write(text + "\n");
  std::pair<double, double> peak;  // the sum, and its time
  for (size_t row = 0; row < rows; ++row) {
    auto present = std::views::filter(items, [row](const Item& item) { return row < item.samples.size(); });
    const auto valueOf = [row](const Item& item) { return item.samples[row].second; };
    const auto [least, most] = std::ranges::minmax_element(present, {}, valueOf);
    const double sum = std::ranges::fold_left(std::views::transform(present, valueOf), 0.0, std::plus());
    const auto count = static_cast<double>(std::ranges::distance(present));
    const double time = most->samples[row].first;
    peak = sum > peak.first ? std::pair(sum, time) : peak;
    text = cell(step);
    addNumber(text, time, true);
    addNumber(text += "," + least->name, valueOf(*least), isInteger);
    addNumber(text += "," + most->name, valueOf(*most), isInteger);
    addNumber(text, sum, isInteger);
    addNumber(text, sum / count, false);
    addNumber(text, count, true);
    for (const Item& item : items) {
      row < item.samples.size() ? addNumber(text, valueOf(item), isInteger) : text.push_back(',');
    }
    output.write(text + "\n");
  }
  return fmt::format("Step {}: the total is highest, at {:g}, after {:g} s\n", printable(step), peak.first,
                     peak.second);
}

}  // namespace

Words listItems(const Selection& selection) {
  Words names;
  forEachFound(selection, [&](const Found& found) {
    names.assign_range(std::views::transform(found.table.columns, &h5::Column::name));
  });
  return names;
}

void extractSeries(const Selection& selection, bool asTotals, const File& output) {
  std::string headings;
  forEachFound(selection, [&](const Found& found) {
    // A table with other columns gets its own headings.
    if (const std::string own = headingsOf(found, asTotals); std::exchange(headings, own) != own) {
      output.write(own);
    }
    if (found.table.rows() > 0) {
      output.write(asTotals ? totalsOf(found) : samplesOf(found));
    }
  });
}

std::string extractItem(const Selection& selection, const std::string& item, const File& output) {
  std::string summary;
  std::string step;
  std::vector<Item> items;
  bool isInteger = false;
  forEachFound(selection, [&](const Found& found) {
    if (found.step != step && !items.empty()) {
      summary += writeItems(step, std::exchange(items, {}), isInteger, output);
    }
    step = found.step;
    const size_t column = found.table.column(item);
    isInteger = found.table.columns[column].isInteger;
    Item& own = items.emplace_back(cell(found.task.empty() ? found.node : found.task + " " + found.node));
    for (size_t row = 0; row < found.table.rows(); ++row) {
      own.samples.emplace_back(found.table.at(row, 0), found.table.at(row, column));
    }
  });
  return summary + writeItems(step, items, isInteger, output);
}

}  // namespace berth::profiles
