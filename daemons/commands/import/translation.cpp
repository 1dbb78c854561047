#include "daemons/commands/import/translation.hpp"

#include <algorithm>

#include "common/error.hpp"
#include "common/text.hpp"
#include "daemons/model/config_options.hpp"
#include "daemons/model/config_syntax.hpp"

namespace berth::commands {
namespace {

template <typename Target>
void tryOptions(std::span<const std::pair<std::string, std::string>> pairs) {
  Target target{};
  for (const auto& [key, value] : pairs) {
    assignOption(target, key, value);
  }
}

}  // namespace

// What it refers to is checked once all lines are together.
void Statement::translate(const std::string& line) {
  try {
    const auto pairs = splitPairs(withoutComment(line));
    const std::string kind = toLower(pairs.at(0).first);
    const auto options = std::span(pairs).subspan(1);
    if (kind == "partitionname") {
      tryOptions<PartitionConfig>(options);
    } else if (kind == "reservationname") {
      tryOptions<ReservationDraft>(options);
    } else if (kind == "username" || kind == "groupname" || kind == "accountname" || kind == "qosname") {
      tryOptions<Party>(options);
    } else {
      kind == "nodename" ? tryOptions<NodeConfig>(options) : tryOptions<Settings>(pairs);
    }
    lines.push_back(line);
  } catch (const Error& error) {
    unsupported.emplace_back(error.what());
  }
}

std::string_view lookUp(std::span<const KeyRule> rules, std::string_view key) {
  const std::string wanted = toLower(key);
  for (const KeyRule& rule : rules) {
    for (const std::string& each : split(toLower(rule.keys), ' ')) {
      if (each.ends_with('*') ? wanted.starts_with(each.substr(0, each.size() - 1)) : wanted == each) {
        return rule.text;
      }
    }
  }
  return "";
}

std::vector<Statement> statementsOf(const Source& file) {
  std::vector<Statement> statements;
  for (ConfigLine& line : configLinesOf(file)) {
    statements.push_back({std::move(line.place), std::move(line.text)});
  }
  return statements;
}

void translateEach(Translation& translation, const std::function<void(Statement&)>& translate) {
  for (Statement& statement : translation.statements) {
    try {
      translate(statement);
    } catch (const Error& error) {
      statement.unsupported.emplace_back(error.what());
    }
  }
}

Words wordsIn(std::string_view text) { return split(replaceAll(text, "\t", " "), ' '); }

std::string setting(std::string_view key, std::string_view value) {
  if (value.contains('"') || value.ends_with('\\') || printable(value) != value) {
    throw Error("berth.conf cannot hold the value of {:.80}", printable(key));
  }
  const std::string_view quote = value.contains(' ') ? "\"" : "";
  return fmt::format("{0}={2}{1}{2}", key, replaceAll(value, "#", "\\#"), quote);
}

Translation translate(const Source& file, const Config::Reader& read) {
  enum System : uint8_t { kSlurm, kLsf, kPbs, kMaui };
  std::array<size_t, 4> votes{};
  for (const Statement& line : statementsOf(file)) {
    const std::string key = toUpper(line.text.substr(0, line.text.find_first_of("= \t")));
    const bool isAssigned = trim(std::string_view(line.text).substr(key.size())).starts_with('=') || key == "INCLUDE";
    const System assigned = key.starts_with("LS") || key.starts_with("EGO_") ? kLsf : kSlurm;
    const System spaced = key.starts_with('$') ? kPbs : kMaui;
    ++votes.at(isAssigned ? assigned : spaced);
  }
  switch (std::ranges::max_element(votes) - votes.begin()) {
    case kSlurm:
      return fromSlurm(file, read);
    case kLsf:
      return fromLsf(file);
    case kPbs:
      return fromPbsMom(file);
    default:
      return fromMaui(file);
  }
}

std::string asConfig(const std::vector<Translation>& files) {
  std::string text;
  const auto comment = [&](const std::string& line) { text += "# " + printable(replaceAll(line, "\t", " ")) + "\n"; };
  for (const Translation& file : files) {
    for (const Statement& statement : file.statements) {
      comment(fmt::format("{}: {}", statement.place, statement.text));
      for (const auto& [label, reasons] : {std::pair("not needed", &statement.needless),
                                           {"unsupported", &statement.unsupported},
                                           {"note", &statement.remarks}}) {
        std::ranges::for_each(*reasons,
                              [&](const std::string& reason) { comment(fmt::format("  {}: {}", label, reason)); });
      }
      std::ranges::for_each(statement.lines, [&](const std::string& line) { text += line + "\n"; });
    }
    std::ranges::for_each(file.closing, [&](const std::string& line) { text += line + "\n"; });
  }
  return text;
}

}  // namespace berth::commands
