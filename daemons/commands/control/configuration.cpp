#include <unistd.h>

#include <algorithm>

#include "common/text.hpp"
#include "daemons/commands/client.hpp"
#include "daemons/commands/program.hpp"
#include "daemons/host/json_list.hpp"
#include "daemons/host/places.hpp"

namespace berth::commands {
namespace {

constexpr Usage kUsage{
    "berth config COMMAND\n\n"
    "  list                     each configuration that has been in effect, with its author and time\n"
    "  show [REVISION [FILE]]   its text, or that of one of its files\n"
    "  diff [OLD [NEW]]         by default, the last change\n"
    "  restore REVISION         put it into effect, until the controller's files change\n"
    "  check [FILE]             by default, the controller's files",
    "berth config diff 3\nberth config restore 3\nberth config check new.conf"};

Revision fetch(Client& client, uint64_t number) {
  return client.ask<RevisionView>(Revise{Revise::Action::kShow, number}).revisions.at(0);
}

std::string textOf(const Revision& revision) {
  std::string text;
  for (const Source& source : revision.sources) {
    text += revision.sources.size() == 1 ? source.text
                                         : fmt::format("==> {} <==\n{}", source.path, withUnixLines(source.text));
  }
  return text;
}

void show(const Revision& revision, const std::string& file) {
  const auto source = std::ranges::find_if(revision.sources, [&](const Source& each) {
    return each.path == file || fs::path(each.path).filename() == file;
  });
  if (!file.empty() && source == revision.sources.end()) {
    throw Error("revision {} has no file {}", revision.number, printable(file));
  }
  fmt::print("{}", file.empty() ? textOf(revision) : source->text);
}

void compare(const Revision& old, const Revision& fresh) {
  const File other = File::inMemory();
  other.write(textOf(fresh));
  const auto label = [](const Revision& revision) {
    return fmt::format("--label=revision {}, by {} at {}", revision.number, revision.author, formatTime(revision.time));
  };
  const Outcome outcome = capture({{"diff", "--unified", label(old), label(fresh), "-",
                                    fmt::format("/proc/{}/fd/{}", ::getpid(), other.descriptor())}},
                                  textOf(old));
  if (outcome.status > 1) {
    throw Error("{}", trim(outcome.errors));
  }
  fmt::print("{}", outcome.output);
}

void listRevisions(const RevisionView& view, JsonList& json) {
  constexpr std::string_view kLine = "{:>8} {:19} {:12} {}\n";
  if (!json.isWanted()) {
    fmt::print(kLine, "REVISION", "TIME", "AUTHOR", "CAUSE");
  }
  for (const Revision& revision : view.revisions) {
    const std::string time = formatTime(revision.time);
    if (json.isWanted()) {
      json.add({{"Revision", std::to_string(revision.number)},
                {"Time", time},
                {"Author", revision.author},
                {"Cause", revision.cause}});
    } else {
      fmt::print(kLine, revision.number, time, revision.author, revision.cause);
    }
  }
  json.finish();
}

}  // namespace

int config(const Arguments& arguments) {
  JsonList json;
  const Words words = parseFlags({json.flag()}, kUsage, arguments);
  const std::string verb = words.empty() ? "" : words[0];
  const auto number = [&](size_t place) { return place < words.size() ? parsePositive(words[place]) : 0; };
  if (json.isWanted() && verb != "list") {
    throw UsageError("only list takes --json");
  }
  Client client;
  if (verb == "list" && words.size() == 1) {
    listRevisions(client.ask<RevisionView>(Revise()), json);
  } else if (verb == "show" && words.size() <= 3) {
    show(fetch(client, number(1)), words.size() > 2 ? words[2] : "");
  } else if (verb == "diff" && words.size() <= 3) {
    const Revision fresh = fetch(client, number(2));
    compare(fetch(client, words.size() > 1 ? number(1) : std::max<uint64_t>(fresh.number - 1, 1)), fresh);
  } else if (verb == "restore" && words.size() == 2) {
    fmt::print("{}", client.ask<Done>(Revise{Revise::Action::kRestore, number(1)}).text);
  } else if (verb == "check" && words.size() == 2) {
    Config::parse(readFile(words[1]), words[1], readIncluded);
  } else if (verb == "check" && words.size() == 1) {
    client.ask<Done>(Administer{Administer::Action::kCheckConfig});
  } else {
    throw UsageError("it takes list, show, diff, restore or check; see --help");
  }
  return 0;
}

}  // namespace berth::commands
