#include "daemons/commands/submit/script.hpp"

#include "common/error.hpp"
#include "common/text.hpp"
#include "daemons/commands/program.hpp"
#include "daemons/wire/calls.hpp"

namespace berth::commands {
namespace {

constexpr std::array<std::string_view, 3> kMarks = {"#SBATCH", "#PBS", "#BSUB"};

std::string cleaned(std::string_view text, bool needsInterpreter) {
  if (text.size() > kScriptLimit) {
    throw Error("the script is over the limit of {} MiB; keep its data in a file of its own", kScriptLimit >> 20);
  }
  requireText(text, "the script");
  const std::vector<Line> lines = splitLines(text);
  if (lines.empty()) {
    throw Error("Batch script is empty!");
  }
  if (needsInterpreter && !lines[0].text.starts_with("#!")) {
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
  return std::string(text.substr(static_cast<size_t>(lines[0].text.data() - text.data())));
}

// Of the one that the text starts with, or zero.
size_t lengthOfBlank(std::string_view text) {
  if (text.starts_with(kNoBreakSpace)) {
    return kNoBreakSpace.size();
  }
  return text.starts_with(' ') || text.starts_with('\t') ? 1 : 0;
}

}  // namespace

Arguments splitWords(std::string_view text, size_t line, char separator) {
  Arguments words;
  bool isInWord = false;
  char quote = 0;
  for (size_t at = 0; at < text.size() && (quote != 0 || text[at] != '#'); ++at) {
    const char c = text[at];
    if (const size_t blank = quote == 0 ? lengthOfBlank(text.substr(at)) : 0; blank > 0) {
      at += blank - 1;
      isInWord = false;
      continue;
    }
    if (quote == 0 && c == separator) {
      words.emplace_back(1, c);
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

Script Script::parse(std::string_view text, Dialect dialect) {
  const std::string_view mark = kMarks.at(std::to_underlying(dialect));
  Script script{cleaned(text, dialect == Dialect::kSlurm)};
  size_t number = 0;
  bool hasBegun = false;  // only LSF reads directives after that
  for (const Line& line : splitLines(script.text)) {
    ++number;
    const std::string plain = replaceAll(line.text, kNoBreakSpace, " ");
    const std::string_view bare = trim(plain);
    const std::string_view rest = bare.substr(std::min(mark.size(), bare.size()));
    hasBegun = hasBegun || (!bare.empty() && !bare.starts_with('#'));
    if (hasBegun && dialect == Dialect::kSlurm && bare.contains("<<")) {
      break;  // what follows may be another job's script
    }
    if (hasBegun && dialect != Dialect::kLsf && line.text.starts_with(mark)) {
      script.warnings.push_back(fmt::format("line {} is only a comment, since it comes after a command", number));
    } else if (line.text.starts_with(mark)) {
      script.directives.push_back({number, splitWords(trim(line.text).substr(mark.size()), number)});
    } else if (toUpper(bare).starts_with(mark) && trim(rest).starts_with('-')) {
      script.warnings.push_back(
          fmt::format("line {} is only a comment: {} has to be in capitals, at the start of the line", number, mark));
    } else if (!hasBegun && std::ranges::any_of(kMarks, [&](std::string_view other) {
                 return bare.starts_with(fmt::format("{} -", other));
               })) {
      script.foreignLine = script.foreignLine == 0 ? number : script.foreignLine;
    }
  }
  return script;
}

void Script::apply(const Flags& flags, const Usage& usage) const {
  for (const auto& [line, words] : directives) {
    try {
      if (const Arguments rest = parseFlags(flags, usage, words); !rest.empty()) {
        throw UsageError("Invalid directive found in batch script: {}", printable(rest[0]));
      }
    } catch (const UsageError& error) {
      throw UsageError("line {} of the script: {}", line, error.what());
    }
  }
  for (const std::string& warning : warnings) {
    inform("warning: " + warning);
  }
}

void Script::requireNoForeignLine(std::string_view command) const {
  if (foreignLine != 0 && directives.empty()) {
    throw Error(
        "line {} of the script is not for {}, which does not read it; #SBATCH is for sbatch, #PBS for qsub and #BSUB "
        "for bsub{}",
        foreignLine, command, command == "sbatch" ? ". To go on without it, add --ignore-pbs" : "");
  }
}

}  // namespace berth::commands
