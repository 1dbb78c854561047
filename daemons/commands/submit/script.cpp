#include "daemons/commands/submit/script.hpp"

#include "common/error.hpp"
#include "common/text.hpp"
#include "daemons/wire/calls.hpp"

namespace berth::commands {
namespace {

constexpr std::string_view kMark = "#SBATCH";

// As a shell would split them, but with nothing expanded.
Arguments splitWords(std::string_view text, size_t line) {
  Arguments words;
  bool isInWord = false;
  char quote = 0;
  for (size_t at = 0; at < text.size() && (quote != 0 || text[at] != '#'); ++at) {
    const char c = text[at];
    if (quote == 0 && (c == ' ' || c == '\t')) {
      isInWord = false;
      continue;
    }
    if (!std::exchange(isInWord, true)) {
      words.emplace_back();
    }
    if (c == '\\' && at + 1 < text.size()) {
      words.back() += text[++at];
    } else if (quote != 0 ? c == quote : c == '"' || c == '\'') {
      quote = quote == 0 ? c : '\0';
    } else {
      words.back() += c;
    }
  }
  if (quote != 0) {
    throw Error("line {}: a quote is not closed", line);
  }
  return words;
}

std::string cleaned(std::string_view text) {
  if (text.size() > kScriptLimit) {
    throw Error("the script is over the limit of {} MiB; keep its data in a file of its own", kScriptLimit >> 20);
  }
  requireText(text, "the script");
  const std::vector<Line> lines = splitLines(text);
  if (lines.empty()) {
    throw Error("Batch script is empty!");
  }
  if (!lines[0].text.starts_with("#!")) {
    throw Error(
        "This does not look like a batch script. The first line must start with #! and an interpreter, as in "
        "#!/bin/sh");
  }
  if (lines[0].ending != "\n") {
    return withUnixLines(text);
  }
  for (size_t i = 0; i < lines.size(); ++i) {
    if (lines[i].ending == "\r\n") {
      throw Error("Batch script contains DOS line breaks (\\r\\n) from line {}, but not in line 1; give it one kind",
                  i + 1);
    }
  }
  return std::string(text.substr(text.find("#!")));
}

}  // namespace

Script Script::parse(std::string_view text) {
  Script script{cleaned(text)};
  size_t number = 0;
  for (const Line& line : splitLines(script.text)) {
    ++number;
    const std::string_view bare = trim(line.text);
    const std::string_view rest = bare.substr(std::min(kMark.size(), bare.size()));
    if (!bare.empty() && !bare.starts_with('#')) {
      break;
    }
    if (line.text.starts_with(kMark)) {
      script.directives.push_back({number, splitWords(rest, number)});
    } else if (toUpper(bare).starts_with(kMark) && trim(rest).starts_with('-')) {
      script.warnings.push_back(
          fmt::format("line {} is only a comment: #SBATCH has to be in capitals, at the start of the line", number));
    } else if (bare.starts_with("#PBS -") || bare.starts_with("#BSUB -")) {
      script.foreignLine = script.foreignLine == 0 ? number : script.foreignLine;
    }
  }
  return script;
}

}  // namespace berth::commands
