#pragma once

#include <algorithm>
#include <span>

#include "common/text.hpp"
#include "daemons/host/json_list.hpp"

// The format strings of squeue and sinfo.
namespace berth::commands {

template <typename Row>
struct Field {
  char letter = 0;
  std::string_view name;  // for --Format
  std::string_view heading;
  std::string (*text)(const Row&) = nullptr;
  int64_t (*rank)(const Row&) = nullptr;  // for sorting, where the text will not do
  bool isSpecial = false;                 // each command says what this means
};

struct Column {
  char letter = 0;
  std::string name;
  size_t width = 0;  // a longer text is cut; zero for any
  bool isRightAligned = false;
  bool fitsLongest = false;
  std::string suffix;
  size_t field = 0;
  bool isReversed = false;  // as a key to sort by

  void append(std::string& line, std::string_view text) const;
};

struct Layout {
  std::string prefix;
  std::vector<Column> columns;

  // As in "%.18i %j", and as in "jobid:.18,name".
  static Layout parseShort(std::string_view format);
  static Layout parseLong(std::string_view format);
  // As in "P,-t".
  static Layout parseSortKeys(std::string_view keys);
};

// Finds each column's field. %all stands for every one.
template <typename Row>
void resolve(Layout& layout, std::span<const Field<Row>> fields) {
  if (layout.columns.size() == 1 && layout.columns[0].letter == 'a' && layout.columns[0].suffix == "ll") {
    layout.columns.clear();
    for (const Field<Row>& field : fields) {
      layout.columns.push_back({.name = std::string(field.name), .suffix = &field == &fields.back() ? "" : "|"});
    }
  }
  for (Column& column : layout.columns) {
    const auto found = std::ranges::find_if(fields, [&](const Field<Row>& field) {
      return column.letter != 0 ? field.letter == column.letter : toLower(field.name) == toLower(column.name);
    });
    if (found == fields.end()) {
      throw UsageError("Invalid format specification: {}; --helpformat lists the fields",
                       column.letter != 0 ? std::string("%") + column.letter : column.name);
    }
    column.field = static_cast<size_t>(found - fields.begin());
  }
}

template <typename Row>
Flag helpFormatFlag(std::span<const Field<Row>> fields) {
  return {"helpformat", 0, "", "List the fields", [fields](const std::string&) {
            for (const Field<Row>& field : fields) {
              fmt::print("{:2} {}\n", field.letter == 0 ? "" : std::string("%") + field.letter, field.name);
            }
            std::exit(0);  // NOLINT(concurrency-mt-unsafe): there is one thread
          }};
}

// With numbers in their order.
bool isTextBefore(const std::string& left, const std::string& right);

// By letters, as in "P,-t".
template <typename Row>
void sortRows(std::vector<Row>& rows, std::span<const Field<Row>> fields, std::string_view keys) {
  Layout layout = Layout::parseSortKeys(keys);
  resolve(layout, fields);
  // One stable pass for each key, the last first.
  for (size_t key = layout.columns.size(); key-- > 0;) {
    const Field<Row>& field = fields[layout.columns[key].field];
    const auto sortBy = [&](auto valueOf, auto isBefore) {
      using Value = decltype(valueOf(rows[0]));
      const auto comesFirst = [&, isReversed = layout.columns[key].isReversed](const Value& a, const Value& b) {
        return isReversed ? isBefore(b, a) : isBefore(a, b);
      };
      // The usual case, which needs no copy of a long list.
      if (std::ranges::is_sorted(rows, comesFirst, valueOf)) {
        return;
      }
      std::vector<std::pair<Value, Row>> ranked;
      ranked.reserve(rows.size());
      std::ranges::transform(rows, std::back_inserter(ranked),
                             [&](Row& row) { return std::pair(valueOf(row), std::move(row)); });
      std::ranges::stable_sort(ranked, comesFirst, &std::pair<Value, Row>::first);
      std::ranges::transform(ranked, rows.begin(), [](auto& entry) { return std::move(entry.second); });
    };
    field.rank != nullptr ? sortBy(field.rank, std::less()) : sortBy(field.text, isTextBefore);
  }
}

void writeOut(std::string& text);

struct TableStyle {
  std::optional<Layout> layout;  // from the command line
  std::optional<Layout> layoutOfVariable;
  bool hasHeadings = true;
  JsonList json;

  Flags flags() { return {{"noheader", 'h', "", "Leave out the headings", setTo(hasHeadings, false)}, json.flag()}; }
  // Before the command line is parsed.
  void takeVariables(const Flags& all, std::string_view prefix);
  // A variable does not apply to JSON, so that a user's profile breaks no script.
  [[nodiscard]] Layout layoutOr(std::string_view usualFormat) const;
  [[nodiscard]] bool showsHeadings() const { return hasHeadings && !json.isWanted(); }
};

template <typename Row>
void printTable(Layout layout, std::span<const Field<Row>> fields, const std::vector<Row>& rows, TableStyle style) {
  if (style.json.isWanted()) {
    for (const Row& row : rows) {
      Facts facts;
      for (const Column& column : layout.columns) {
        facts.emplace_back(fields[column.field].name, fields[column.field].text(row));
      }
      style.json.add(facts);
    }
    style.json.finish();
    return;
  }
  for (Column& column : layout.columns) {
    for (size_t i = 0; column.fitsLongest && i < rows.size(); ++i) {
      column.width = std::max(column.width, fields[column.field].text(rows[i]).size());
    }
  }
  std::string text;
  const auto addLine = [&](auto textOf) {
    text += layout.prefix;
    for (const Column& column : layout.columns) {
      column.append(text, textOf(fields[column.field]));
    }
    text += '\n';
  };
  if (style.hasHeadings) {
    addLine([](const Field<Row>& field) { return field.heading; });
  }
  for (const Row& row : rows) {
    addLine([&](const Field<Row>& field) { return field.text(row); });
    if (text.size() > 60'000) {
      writeOut(text);
    }
  }
  writeOut(text);
}

}  // namespace berth::commands
