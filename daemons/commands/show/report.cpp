#include "daemons/commands/show/report.hpp"

#include <ranges>
#include "daemons/model/units.hpp"

namespace berth::commands {

Flags Report::flags() {
  using Text = const std::string&;
  return {{"noheader", 'n', "", "Leave out the headings", setTo(hasHeadings_, false)},
          {"parsable", 'p', "", "End each field with |", [this](Text) { parsable_ = 1; }},
          {"parsable2", 'P', "", "Put | between the fields", [this](Text) { parsable_ = 2; }},
          {"delimiter", 0, "TEXT", "In place of |", store(delimiter_)},
          json_.flag()};
}

void Report::chooseAmong(const std::string& format, const std::vector<Part>& all) {
  for (const std::string& item : split(replaceAll(format, " ", ","), ',')) {
    const std::vector<std::string> words = splitFields(toLower(item), '%');
    const bool isExact = std::ranges::any_of(all, [&](const Part& part) { return toLower(part.heading) == words[0]; });
    const size_t before = parts_.size();
    for (const Part& part : all) {
      const std::string name = toLower(part.heading);
      if (words[0] == "all" || (parts_.size() == before && (isExact ? name == words[0] : name.starts_with(words[0])))) {
        parts_.push_back({part.heading,
                          words.size() > 1 ? std::clamp(parseNice(words[1]), -10'000, 10'000) : part.width,
                          part.field});
      }
    }
    if (parts_.size() == before) {
      std::vector<std::string> names(all.size());
      std::ranges::transform(all, names.begin(), [](const Part& part) { return std::string(part.heading); });
      throw Error("Invalid field requested: \"{}\"; Berth has {}", printable(item), join(names, ", "));
    }
  }
}

void Report::addLine(const std::function<std::string(const Part&)>& textOf) {
  if (isJson()) {
    json_.add({std::from_range,
               std::views::transform(parts_, [&](const Part& part) { return std::pair(part.heading, textOf(part)); })});
    return;
  }
  for (const Part& part : parts_) {
    std::string cell = textOf(part);
    if (const size_t width = part.column.width; width > 0 && cell.size() > width) {
      cell[width - 1] = '+';
    }
    part.column.append(text_, cell);
  }
  text_ += '\n';
  if (text_.size() > 60'000) {
    writeOut(text_);
  }
}

void Report::addHeadings() {
  for (Part& part : parts_) {
    const std::string between = parsable_ == 2 && &part == &parts_.back() ? "" : delimiter_;
    part.column = {.width = parsable_ == 0 ? static_cast<size_t>(std::abs(part.width)) : 0,
                   .isRightAligned = part.width > 0,
                   .suffix = parsable_ == 0 ? " " : between};
  }
  if (hasHeadings()) {
    addLine([](const Part& part) {
      return std::string(part.heading.substr(0, part.column.width > 0 ? part.column.width : SIZE_MAX));
    });
  }
  if (hasHeadings() && parsable_ == 0) {
    addLine([](const Part& part) { return std::string(part.column.width, '-'); });
  }
}

void Report::finish() {
  flush();
  json_.finish();
}

}  // namespace berth::commands
