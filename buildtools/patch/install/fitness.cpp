#include "buildtools/patch/install/fitness.hpp"

#include <sys/utsname.h>

#include <algorithm>

#include "buildtools/patch/format/paths.hpp"
#include "buildtools/patch/format/program_facts.hpp"
#include "common/error.hpp"
#include "common/mapped_file.hpp"
#include "common/process.hpp"
#include "common/text.hpp"

namespace berth::patch {
namespace {

std::string orNone(const std::string& text) { return text.empty() ? "none" : printable(text); }

void checkProduct(const Manifest& manifest, const Situation& situation, Objections& objections) {
  const Product& wanted = manifest.product;
  const Product& found = situation.product();
  const std::vector<Event>& installed = situation.installed();
  const std::string& name = situation.productName();
  if (manifest.identified && found.name.empty()) {
    objections.add(fmt::format("it is for {}, and this tree has no share/{}/product.json; check --top", wanted.title(),
                               wanted.name));
  } else if (!wanted.name.empty() && !name.empty() && wanted.name != name) {
    objections.add(
        fmt::format("it is for the product {}, and this tree holds {}; name its tree with --top", wanted.name, name));
  } else if (!wanted.version.empty() && !found.version.empty() && wanted.version != found.version &&
             !std::ranges::contains(installed, wanted.version, &Event::versionBefore)) {
    objections.add(fmt::format("it is for version {}, and this tree holds {}", wanted.version, found.version));
  }
}

// A shared tree need not be for the host that patches it.
std::string architectureOf(const Manifest& manifest, const Situation& situation) {
  if (!situation.product().architecture.empty()) {
    return situation.product().architecture;
  }
  std::string other;
  for (const Change& change : manifest.changes) {
    const std::string found = ProgramFacts::of(situation.read(change.path)).architecture;
    if (found == manifest.product.architecture) {
      return found;
    }
    other = found.empty() ? other : found;
  }
  utsname host{};
  ::uname(&host);
  return other.empty() ? host.machine : other;
}

void checkOtherPatches(const Fix& fix, const std::vector<Event>& installed, Objections& objections) {
  for (const std::string& name : fix.required) {
    if (std::ranges::none_of(installed, [&](const Event& patch) {
          return patch.fix.isAmong({name}) || std::ranges::contains(patch.fix.superseded, name);
        })) {
      objections.add(
          fmt::format("it requires {}; install that first, after rolling back any patch that supersedes it", name));
    }
  }
  for (const Event& patch : installed) {
    const auto shared = std::ranges::find_first_of(fix.fixes, patch.fix.fixes);
    if (patch.fix.build == fix.build) {
      objections.add(fmt::format("another patch with build number {} is installed; roll that back first", fix.build));
    } else if (shared != fix.fixes.end() && !supersedes(fix, patch.fix) && !supersedes(patch.fix, fix) &&
               !patch.fix.isAmong(fix.required) && !std::ranges::is_permutation(fix.fixes, patch.fix.fixes)) {
      objections.add(fmt::format(
          "it conflicts with build {}: both have fix {}, and neither has all of the other's; roll that back first",
          patch.fix.build, *shared));
    }
  }
}

// The lines of `ldconfig -p` are "\tSONAME (ABI) => PATH".
std::vector<fs::path> placesOf(const std::string& library, const std::string& cache) {
  std::vector<fs::path> places;
  for (const std::string& folder : split(variable(userEnvironment(), "LD_LIBRARY_PATH"), ':')) {
    places.push_back(fs::path(folder) / library);
  }
  for (const std::string& line : split(cache, '\n')) {
    if (const size_t arrow = line.find(" => "); line.starts_with("\t" + library + " (") && arrow != std::string::npos) {
      places.emplace_back(line.substr(arrow + 4));
    }
  }
  return places;
}

void checkLibraries(const Manifest& manifest, Objections& objections) {
  const std::string cache = manifest.libraries.empty() ? "" : outputOf({{"/sbin/ldconfig", "-p"}});
  for (const auto& [library, versions] : manifest.libraries) {
    std::optional<ProgramFacts> found;
    for (const fs::path& place : placesOf(library, cache)) {
      if (!found && fs::is_regular_file(place)) {
        found = ProgramFacts::of(MappedFile(place).bytes());
        found = found->architecture == manifest.product.architecture ? found : std::nullopt;
      }
    }
    std::vector<std::string> missing;
    std::ranges::set_difference(versions, found.value_or(ProgramFacts()).versions, std::back_inserter(missing));
    if (!found) {
      objections.add(fmt::format("it needs the library {}; install that, or name its folder in LD_LIBRARY_PATH",
                                 printable(library)));
    } else if (!missing.empty()) {
      objections.add(fmt::format("it needs a newer {}, with {}", printable(library), printable(join(missing, ", "))));
    }
  }
}

void checkBuild(const Product& wanted, const Product& found, Objections& objections) {
  const auto compare = [&](const std::string& what, const std::string& ours, const std::string& theirs) {
    if (ours != theirs) {
      objections.add(fmt::format("it was built with {} {}, and this tree with {}; make a patch from your own build",
                                 printable(what), orNone(ours), orNone(theirs)));
    }
  };
  compare("prefix", wanted.prefix, found.prefix);
  compare("site patches", join(wanted.sitePatches, ", "), join(found.sitePatches, ", "));
  std::map<std::string, std::pair<std::string, std::string>> options;
  for (const auto& [name, value] : wanted.options) {
    options[name].first = value;
  }
  for (const auto& [name, value] : found.options) {
    options[name].second = value;
  }
  for (const auto& [name, values] : options) {
    compare("option " + name, values.first, values.second);
  }
}

}  // namespace

void checkFitness(const Manifest& manifest, const Situation& situation, Objections& objections) {
  checkProduct(manifest, situation, objections);
  if (const std::string& wanted = manifest.product.architecture; !wanted.empty()) {
    if (const std::string found = architectureOf(manifest, situation); found != wanted) {
      objections.add(fmt::format("it is for the {} architecture, and this tree is for {}", wanted, found));
    }
  }
  checkOtherPatches(manifest.fix, situation.installed(), objections);
  if (manifest.full) {
    checkLibraries(manifest, objections);
  }
  if (manifest.full && manifest.identified && !situation.product().name.empty()) {
    checkBuild(manifest.product, situation.product(), objections);
  }
}

}  // namespace berth::patch
