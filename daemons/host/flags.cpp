#include "daemons/host/flags.hpp"

#include <getopt.h>
#include <unistd.h>

#include <algorithm>

#include "common/build_info.hpp"
#include "common/spelling.hpp"
#include "common/text.hpp"

// NOLINTBEGIN(concurrency-mt-unsafe): arguments are read before any thread starts
namespace berth {
namespace {

constexpr int kFirstCode = 256;

[[noreturn]] void printHelp(const Flags& flags, const Usage& usage) {
  fmt::print("Usage: {}\n\n", usage.synopsis);
  for (const Flag& flag : flags) {
    const std::string value = flag.value.starts_with('[')
                                  ? fmt::format("[={}", flag.value.substr(1))
                                  : fmt::format("{}{}", flag.value.empty() ? "" : "=", flag.value);
    if (!flag.help.empty() && usage.hasOneDash) {
      fmt::print("  -{:32} {}\n", fmt::format("{} {}", flag.name, flag.value), flag.help);
    } else if (!flag.help.empty()) {
      fmt::print("  {:3} --{:28} {}\n", flag.letter == 0 ? "" : fmt::format("-{},", flag.letter), flag.name + value,
                 flag.help);
    }
  }
  fmt::print("\nExamples:\n{}", indentedList(split(usage.examples, '\n')));
  std::exit(0);
}

void apply(const Flag& flag, const std::string& value, const std::string& origin) {
  try {
    flag.apply(value);
  } catch (const Error& error) {
    throw UsageError("Invalid {} specification: {}", origin, error.what());
  }
}

// Of a word such as --mem=1G
std::string_view nameIn(std::string_view word) {
  word = word.substr(0, std::min<size_t>(word.find('='), 80));
  return word.substr(std::min(word.find_first_not_of('-'), word.size()));
}

// The nearest listed name, if it is within `slips` letters. A name of one or two letters is near to too many.
std::string guessFor(std::string_view name, const Flags& flags, size_t slips, const Usage& usage) {
  std::string guess;
  size_t nearest = name.size() > 2 ? 2 * (std::min(slips, name.size() / 2) + 1) : 0;
  for (const Flag& flag : flags) {
    // Of two that are equally near, the one with the same first letter.
    const size_t gap = (2 * editDistance(name, flag.name)) + (name.starts_with(flag.name[0]) ? 0 : 1);
    if (gap < nearest && !flag.help.empty()) {
      guess = fmt::format("; did you mean {}{}?", usage.hasOneDash ? "-" : "--", flag.name);
      nearest = gap;
    }
  }
  return guess;
}

[[noreturn]] void refuseOption(const std::string& word, bool lacksValue, const Flags& flags, const Usage& usage) {
  const std::string_view name = nameIn(word);
  std::vector<std::string> longer;
  for (const Flag& flag : flags) {
    if (!name.empty() && word.starts_with(fmt::format("--{}", name)) && !flag.help.empty() &&
        std::string_view(flag.name).starts_with(name)) {
      longer.push_back(std::string("--") + flag.name);
    }
  }
  if (!lacksValue && longer.size() > 1) {
    throw UsageError("option '{}' is ambiguous; it may be {}", printable(word), join(longer, ", "));
  }
  const std::string guess = lacksValue ? "" : guessFor(name, flags, 2, usage);
  throw UsageError("{} '{}'{}", lacksValue ? "no value for option" : "unrecognized option", printable(word),
                   guess.empty() ? "; --help lists the options that Berth has" : guess);
}

// getopt_long's tables.
struct Tables {
  std::string letters;
  std::vector<option> names;

  Tables(const Flags& flags, bool endsAtOperand) : letters(endsAtOperand ? "+:" : ":") {
    for (const Flag& flag : flags) {
      const int colons = (flag.value.empty() ? 0 : 1) + (flag.value.starts_with('[') ? 1 : 0);
      names.push_back({flag.name, colons, nullptr, kFirstCode + static_cast<int>(names.size())});
      letters += flag.letter == 0 ? "" : flag.letter + std::string(static_cast<size_t>(colons), ':');
    }
    names.emplace_back();
  }
};

}  // namespace

Arguments parseFlags(const Flags& flags, const Usage& usage, const Arguments& arguments) {
  Flags all = flags;
  const bool takesH = std::ranges::count(flags, 'h', &Flag::letter) > 0;
  all.push_back({"help", takesH ? '\0' : 'h', "", "", [&](const std::string&) { printHelp(flags, usage); }});
  all.push_back({"version", 'V', "", "", [](const std::string&) {
                   fmt::print("berth {}{}\n", berthVersion(), berthSitePatches());
                   std::exit(0);
                 }});
  const Tables tables(all, usage.endsAtOperand);
  Arguments copies = Arguments{""} + arguments;
  std::vector<char*> words(copies.size());
  std::ranges::transform(copies, words.begin(), [](std::string& word) { return word.data(); });

  optind = 0;
  const std::string dashes = usage.hasOneDash ? "-" : "--";
  const auto next = usage.hasOneDash ? ::getopt_long_only : ::getopt_long;
  for (int code = 0; (code = next(static_cast<int>(words.size()), words.data(), tables.letters.c_str(),
                                  tables.names.data(), nullptr)) != -1;) {
    if (code == '?' && optopt >= kFirstCode) {
      throw UsageError("option '{}{}' takes no value", dashes, all.at(static_cast<size_t>(optopt - kFirstCode)).name);
    }
    if (code == '?' || code == ':') {
      const std::string word =
          optopt > 0 && optopt < kFirstCode ? fmt::format("-{:c}", optopt) : words.at(static_cast<size_t>(optind - 1));
      refuseOption(word, code == ':', flags, usage);
    }
    const Flag& flag = code >= kFirstCode ? all.at(static_cast<size_t>(code - kFirstCode))
                                          : *std::ranges::find(all, code, &Flag::letter);
    try {
      apply(flag, orEmpty(optarg), dashes + flag.name);
    } catch (const UsageError& error) {
      // -mem=1G reads as -m em=1G
      const std::string_view word = words.at(static_cast<size_t>(optind - 1));
      const bool lacksDash = code < kFirstCode && word.starts_with('-') && !usage.hasOneDash;
      throw UsageError("{}{}", error.what(), lacksDash ? guessFor(nameIn(word), flags, 0, usage) : "");
    }
  }
  return {words.begin() + optind, words.end()};
}

std::string readInput() {
  std::string text;
  File::duplicate(STDIN_FILENO, "standard input").readBlocks([&](std::string_view block) {
    requireTextFileSize(text.size() + block.size(), "standard input");
    text += block;
  });
  return text;
}

void applyVariables(const Flags& flags, const Environment& environment, std::string_view prefix) {
  for (const Flag& flag : flags) {
    const auto found =
        flag.variable == nullptr ? environment.end() : environment.find(std::string(prefix) + flag.variable);
    if (found != environment.end() &&
        (!flag.value.empty() || (found->second != "0" && toLower(found->second) != "no"))) {
      apply(flag, found->second, found->first);
    }
  }
}

}  // namespace berth
// NOLINTEND(concurrency-mt-unsafe)
