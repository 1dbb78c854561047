// Each query builds one JSON value and the same facts as text.
#include <algorithm>
#include <array>
#include <set>

#include "buildtools/patch/commands/commands.hpp"
#include "buildtools/patch/format/json.hpp"
#include "buildtools/patch/install/execute.hpp"
#include "buildtools/patch/install/trial.hpp"
#include "buildtools/patch/tree/baseline.hpp"
#include "common/text.hpp"

namespace berth::patch {
namespace {

struct Answer {
  Json json = Json::object();
  std::string text;
  bool isGood = true;

  void addFile(const std::string& path, std::string_view verb) {
    json["files"].push_back({{"path", path}, {"action", verb}});
    text += fmt::format("  {:<7}{}\n", verb, printable(path));
  }
};

constexpr std::array kDeeds = {"installed", "rolled back", "replaced"};

std::string timeOf(const Event& event) { return formatUtc(event.time, "%FT%TZ"); }

Json eventJson(const Event& event) {
  return {{"action", nameOf(event.action)},
          {"build", std::stoull(event.fix.build)},
          {"fixes", event.fix.fixes},
          {"abstract", event.fix.abstract},
          {"time", timeOf(event)},
          {"user", event.user},
          {"signer", event.signer.empty() ? Json() : Json(event.signer)},
          {"pruned", event.isPruned}};
}

Answer aboutPatchFile(const std::string& path) {
  const Patch patch = readPatch(path);
  const Manifest& manifest = patch.manifest;
  Answer answer;
  answer.json = manifest.fix;
  answer.json["build"] = std::stoull(manifest.fix.build);
  answer.json["product"] = manifest.product.name;
  answer.json["version"] = manifest.product.version;
  answer.json["architecture"] = manifest.product.architecture;
  answer.json["full"] = manifest.full;
  answer.json["signed"] = !patch.signature.empty();
  answer.json["files"] = Json::array();
  for (const Change& change : manifest.changes) {
    answer.addFile(change.path, verbFor(change.before.content, change.after.content));
  }
  answer.text.clear();
  for (const Line& line : splitLines(patch.readme)) {
    answer.text += printable(replaceAll(line.text, "\t", "    ")) + "\n";
  }
  answer.text +=
      patch.signature.empty() ? "\nIt is not signed.\n" : "\nIt has a signature, which `patchinstall -c` checks.\n";
  return answer;
}

class Queries {
 public:
  explicit Queries(const Tree& tree) : tree_(tree), situation_(tree) {}

  [[nodiscard]] Answer overview() const {
    const Product& product = situation_.product();
    const std::vector<Event>& installed = situation_.installed();
    const std::string& name = situation_.productName();
    const std::string base = baseVersion();
    const std::vector<std::string> fixes = tree_.builtInFixes();
    Answer answer{{{"top", tree_.disk().display("")},
                   {"product", name},
                   {"base-version", base},
                   {"version", product.version},
                   {"base-fixes", fixes},
                   {"patches", Json::array()},
                   {"history", Json::array()}}};
    answer.text =
        fmt::format("Tree:          {}\nProduct:       {}\nBase version:  {}\n{}\nInstalled patches:{}\n",
                    tree_.disk().display(""), name.empty() ? "not stated" : name, base.empty() ? "not stated" : base,
                    fixes.empty() ? "" : fmt::format("Its fixes:     {}\n", printable(join(fixes, ", "))),
                    installed.empty() ? " none" : "");
    for (const Event& patch : installed) {
      answer.json["patches"].push_back(eventJson(patch));
      const auto later = std::ranges::find_if(installed, [&](const Event& other) {
        return other.number > patch.number && supersedes(other.fix, patch.fix);
      });
      answer.json["patches"].back()["superseded-by"] =
          later == installed.end() ? Json() : Json(std::stoull(later->fix.build));
      answer.text += fmt::format(
          "  {}  {}  {}{}{}{}\n", patch.fix.build, join(patch.fix.fixes, ","), patch.fix.abstract,
          later == installed.end() ? "" : " (superseded by " + later->fix.build + ")",
          patch.isPruned ? " (backup pruned)" : "", patch.fix.build == buildOnTrial(tree_) ? " (on trial)" : "");
    }
    const History history = History::load(tree_);
    answer.text += history.events.empty() ? "" : "\nHistory:\n";
    for (const Event& event : history.events) {
      answer.json["history"].push_back(eventJson(event));
      answer.text += fmt::format("  {}  {:<11}  {}  by {}\n", timeOf(event),
                                 kDeeds.at(static_cast<size_t>(event.action)), event.fix.build, event.user);
    }
    return answer;
  }

  [[nodiscard]] Answer plainList() const {
    Answer answer{overview().json, fmt::format("base\t{}\n", baseVersion())};
    for (const Event& patch : situation_.installed()) {
      answer.text += fmt::format("build\t{}\n", patch.fix.build);
      for (const Setting& setting : patch.madeSettings ? patch.fix.settings : std::vector<Setting>()) {
        answer.text += fmt::format("setting\t{}\t{}\n", printable(setting.file), setting.line());
      }
    }
    std::set<std::string> keys;
    for (const Event& event : History::load(tree_).events) {
      std::ranges::transform(event.fix.settings, std::inserter(keys, keys.end()), &Setting::key);
    }
    for (const Event& patch : situation_.installed()) {
      std::ranges::for_each(patch.fix.settings, [&](const Setting& setting) { keys.erase(setting.key); });
    }
    for (const std::string& key : keys) {
      answer.text += fmt::format("retired\t{}\n", printable(key));
    }
    return answer;
  }

  [[nodiscard]] Answer aboutBuild(const std::string& build) const {
    const Event* patch = findNewest(situation_.installed(), build);
    if (patch == nullptr) {
      throw Error("build {} is not installed in {}", build, tree_.disk().display(""));
    }
    Answer answer{
        eventJson(*patch),
        fmt::format("Build:      {}\nFixes:      {}\nAbstract:   {}\nInstalled:  {} by {}\nSigned by:  {}\nFiles:\n",
                    patch->fix.build, join(patch->fix.fixes, ", "), patch->fix.abstract, timeOf(*patch), patch->user,
                    patch->signer.empty() ? "nobody" : patch->signer)};
    for (const Step& step : situation_.transactionOf(*patch).steps) {
      if (!step.isShared) {
        answer.addFile(step.path, step.verb());
      }
    }
    return answer;
  }

  // `file` counts from the tree's top, unless it names something in the tree from here.
  [[nodiscard]] Answer aboutFile(const fs::path& top, const fs::path& file) const {
    const fs::path fromHere =
        (fs::weakly_canonical(fs::absolute(file).parent_path()) / file.filename()).lexically_relative(top);
    const bool isHere = file.is_absolute() || (isPlainPath(fromHere.native()) && tree_.disk().exists(fromHere));
    const std::string path = isHere ? fromHere : file.lexically_normal();
    const Event* owner = situation_.ownerOf(path);
    if (owner == nullptr && (!isPlainPath(path) || !tree_.disk().exists(path))) {
      throw Error("{} is not in {}", printable(file.native()), tree_.disk().display(""));
    }
    return {{{"path", path}, {"build", owner != nullptr ? Json(std::stoull(owner->fix.build)) : Json()}},
            fmt::format("{}: {}\n", printable(path),
                        owner != nullptr ? fmt::format("build {} ({})", owner->fix.build, join(owner->fix.fixes, ", "))
                                         : "not patched")};
  }

  [[nodiscard]] Answer verification() const {
    const Verification result = verify(tree_, situation_.installed());
    Answer answer{{{"checked", result.checked}, {"differences", result.differences}}, {}, result.differences.empty()};
    for (const auto& [path, difference] : result.differences) {
      answer.text += fmt::format("{} {}\n", printable(path), difference);
    }
    answer.text += fmt::format("{} of {} files are as they should be.\n", result.checked - result.differences.size(),
                               result.checked);
    return answer;
  }

 private:
  [[nodiscard]] std::string baseVersion() const {
    const std::vector<Event>& installed = situation_.installed();
    const auto raising =
        std::ranges::find_if(installed, [](const Event& patch) { return patch.versionBefore != patch.versionAfter; });
    return raising == installed.end() ? situation_.product().version : raising->versionBefore;
  }

  const Tree& tree_;
  Situation situation_;
};

Answer aboutTree(const VersionsRequest& request) {
  const Site site(request.site);
  if (isInterrupted(site.tree())) {
    throw NeedsRecovery(
        "a patchinstall is under way or was interrupted, so the tree may be partly patched; when it has ended, run "
        "`patchinstall --recover`");
  }
  const Queries queries(site.tree());
  if (request.plain) {
    return queries.plainList();
  }
  if (request.build) {
    return queries.aboutBuild(*request.build);
  }
  if (request.file) {
    return queries.aboutFile(site.top(), *request.file);
  }
  return request.verify ? queries.verification() : queries.overview();
}

}  // namespace

bool runPversions(const VersionsRequest& request) {
  const Answer answer = request.patch ? aboutPatchFile(*request.patch) : aboutTree(request);
  fmt::print("{}", request.json ? answer.json.dump(2, ' ', false, Json::error_handler_t::replace) + "\n" : answer.text);
  return answer.isGood;
}

}  // namespace berth::patch
