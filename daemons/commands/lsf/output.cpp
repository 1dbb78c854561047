#include "daemons/commands/lsf/output.hpp"

#include <ranges>

#include "daemons/commands/foreign/foreign.hpp"
#include "daemons/commands/submit/script.hpp"

namespace berth::commands {

Flags LsfOutput::flags() {
  Flag json = json_.flag();
  json.help = "Print the fields of -o, or else all, as JSON";
  return {{"o", 'o', "'FIELD[:WIDTH]...'", "The fields, and delimiter='C'",
           [this](const std::string& format) { choose(format); }},
          {"noheader", 0, "", "Leave out the heading", setTo(hasHeading_, false)},
          json};
}

// As in "jobid:8 stat:-5 delimiter='|'".
void LsfOutput::choose(std::string_view format) {
  columns_.clear();
  for (const std::string& word : splitWords(format, 1)) {
    const Words parts = splitFields(toUpper(word), ':');
    const auto field = std::ranges::find_if(names_, [&](const Name& each) {
      return each.heading == parts[0] || (each.alias == parts[0] && !parts[0].empty());
    });
    if (word.starts_with("delimiter=")) {
      delimiter_ = Assignment::of(word).value;
    } else if (field == names_.end()) {
      refuse("the field " + word,
             "it has " + toLower(join({std::from_range, std::views::transform(names_, &Name::heading)}, " ")));
    } else {
      const std::string width = parts.size() > 1 ? replaceAll(parts[1], "-", "") : "";
      columns_.push_back({.width = width.empty() ? 0 : std::min<uint64_t>(parseCount(width), 4096),
                          .isRightAligned = parts.back().starts_with('-'),
                          .field = static_cast<size_t>(field - names_.begin())});
    }
  }
}

void LsfOutput::print(size_t rows, const Cells& textOf) {
  if (isJson()) {
    printJson(rows, textOf);
    return;
  }
  const auto printLine = [&](const auto& cellOf) {
    std::string line;
    for (const Column& column : columns_) {
      const std::string text = cellOf(column.field);
      line += &column == columns_.data() ? "" : delimiter_;
      column.append(line, text.empty() ? "-" : text);
    }
    fmt::print("{}\n", line);
  };
  if (hasHeading_ && rows > 0) {
    printLine([&](size_t field) { return names_[field].heading; });
  }
  for (size_t row = 0; row < rows; ++row) {
    printLine([&](size_t field) { return textOf(row, field); });
  }
}

void LsfOutput::printJson(size_t rows, const Cells& textOf) {
  const auto fields = columns_.empty() ? std::ranges::to<std::vector>(std::views::iota(0UZ, names_.size()))
                                       : std::ranges::to<std::vector>(std::views::transform(columns_, &Column::field));
  fmt::print(R"({{"COMMAND":"{}","{}":{},"RECORDS":)", command_, things_, rows);
  for (size_t row = 0; row < rows; ++row) {
    Facts facts;
    for (const size_t field : fields) {
      facts.emplace_back(names_[field].heading, textOf(row, field));
    }
    json_.add(facts);
  }
  json_.finish();
  fmt::print("}}\n");
}

}  // namespace berth::commands
