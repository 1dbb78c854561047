#include "daemons/commands/show/report.hpp"

#include "daemons/model/units.hpp"

namespace berth::commands {

Flags Report::flags() {
  using Text = const std::string&;
  return {{"noheader", 'n', "", "Leave out the headings", setTo(hasHeadings_, false)},
          {"parsable", 'p', "", "End each field with |", [this](Text) { parsable_ = 1; }},
          {"parsable2", 'P', "", "Put | between the fields", [this](Text) { parsable_ = 2; }},
          {"delimiter", 0, "TEXT", "In place of |", store(delimiter_)}};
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
  for (const Part& part : parts_) {
    std::string cell = textOf(part);
    const size_t width = parsable_ == 0 ? static_cast<size_t>(std::abs(part.width)) : 0;
    if (width > 0 && cell.size() > width) {
      cell[width - 1] = '+';
    }
    const std::string between = parsable_ == 2 && &part == &parts_.back() ? "" : delimiter_;
    Column{.width = width, .isRightAligned = part.width > 0, .suffix = parsable_ == 0 ? " " : between}.append(text_,
                                                                                                              cell);
  }
  text_ += '\n';
  if (text_.size() > 60'000) {
    writeOut(text_);
  }
}

void Report::addHeadings() {
  const auto widthOf = [](const Part& part) { return static_cast<size_t>(std::abs(part.width)); };
  if (hasHeadings_) {
    addLine([&](const Part& part) {
      return std::string(part.heading.substr(0, parsable_ == 0 && widthOf(part) > 0 ? widthOf(part) : SIZE_MAX));
    });
  }
  if (hasHeadings_ && parsable_ == 0) {
    addLine([&](const Part& part) { return std::string(widthOf(part), '-'); });
  }
}

}  // namespace berth::commands
