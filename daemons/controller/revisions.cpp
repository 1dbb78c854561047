#include "daemons/controller/revisions.hpp"

#include <algorithm>

#include "common/error.hpp"
#include "common/sha256.hpp"

namespace berth::controller {
namespace {

// The list has a fact for each. A whole one is the only fact of a kind, so that it can be read alone.
constexpr std::string_view kListFacts = "revision";

std::string kindOf(uint64_t number) { return fmt::format("revision {}", number); }

}  // namespace

std::vector<Revision> Revisions::list() const {
  std::vector<Revision> all;
  for (const auto& [name, record] : records_.loadFacts(kListFacts)) {
    try {
      all.push_back(decode<Revision>(record));
    } catch (const Error&) {
      all.push_back({.number = all.size() + 1, .cause = "its record is damaged"});
    }
  }
  return all;
}

Revision Revisions::load(uint64_t number) const {
  number = number == 0 ? list().size() : number;
  const std::map<std::string, std::string> facts = records_.loadFacts(kindOf(number));
  if (facts.empty()) {
    throw Error("there is no revision {}; `berth config list` shows them", number);
  }
  return decode<Revision>(facts.begin()->second);
}

std::optional<Revision> Revisions::standInFor(const Config& files) const {
  const std::vector<Revision> all = list();
  return !all.empty() && all.back().overruled == digestOf(files.sources) ? std::optional(load(all.back().number))
                                                                         : std::nullopt;
}

void Revisions::add(Revision revision) {
  const std::vector<Revision> all = list();
  revision.digest = digestOf(revision.sources);
  revision.overruled = revision.overruled == revision.digest ? "" : revision.overruled;
  if (!all.empty() && all.back().digest == revision.digest && all.back().overruled == revision.overruled) {
    return;
  }
  revision.number = all.size() + 1;
  records_.saveFact(kindOf(revision.number), "whole", encode(revision));
  revision.sources.clear();
  records_.saveFact(kListFacts, fmt::format("{:010}", revision.number), encode(revision));
}

std::string digestOf(const std::vector<Source>& sources) { return sha256(encode(Revision{.sources = sources})); }

Config configOf(const Revision& revision) {
  const auto read = [&](const std::string& path) {
    const auto found = std::ranges::find(revision.sources, path, &Source::path);
    if (found == revision.sources.end()) {
      throw Error("revision {} lacks {}", revision.number, path);
    }
    return found->text;
  };
  const std::string main = revision.sources.empty() ? "its files" : revision.sources[0].path;
  return Config::parse(read(main), main, read);
}

}  // namespace berth::controller
