// berth-build check: runs the project's checklist in its checkout, and reports each item.
#include <algorithm>
#include <nlohmann/json.hpp>

#include "buildtools/release/checks/built_in.hpp"
#include "buildtools/release/commands/checkout.hpp"
#include "buildtools/release/commands/commands.hpp"
#include "buildtools/release/site/site.hpp"
#include "buildtools/release/source/location.hpp"
#include "common/error.hpp"
#include "common/interrupt.hpp"
#include "common/text.hpp"

namespace berth::release {
namespace {

std::vector<Check> chooseChecks(std::vector<Check> checks, const std::vector<std::string>& names) {
  if (checks.empty()) {
    throw Error("the project has no checks; add [[check]] tables, each with name and run, to {}", kSettingsFile);
  }
  for (const std::string& name : names) {
    if (!std::ranges::contains(checks, name, &Check::name)) {
      throw Error("there is no check '{}' in {}", name, kSettingsFile);
    }
  }
  std::erase_if(checks,
                [&](const Check& check) { return !names.empty() && !std::ranges::contains(names, check.name); });
  return checks;
}

class Checklist {
 public:
  explicit Checklist(const CheckRequest& request)
      : request_(request),
        repository_(openCheckout(request.checkout)),
        project_(projectIn(repository_.workTree())),
        checks_(chooseChecks(project_.settings.checks, request.names)),
        site_(request.site ? request.site : siteOf(project_, repository_.workTree())),
        workspace_(Workspace::aside(request.work)) {}

  void list() const {
    for (const Check& check : checks_) {
      report("", check, "");
    }
  }

  void listAsJson() const {
    auto all = nlohmann::ordered_json::array();
    for (const Check& check : checks_) {
      all.push_back({{"name", check.name}, {"about", check.about}, {"run", check.command}});
    }
    fmt::print("{}\n", all.dump(2));
  }

  void run() {
    std::vector<std::string> failed;
    size_t skipped = 0;
    for (const Check& check : checks_) {
      if (request_.passed.contains(check.name)) {
        report("passed   ", check, "in an earlier run");
      } else if (check.kind == Check::Kind::kPublishedFixes && !hasSite()) {
        report("skipped  ", check, site_ ? "nothing is published at " + *site_ : "it needs a site; name one with --to");
        ++skipped;
      } else if (!passes(check)) {
        failed.push_back(check.name);
      }
    }
    fmt::print("{} passed, {} failed{}\n", checks_.size() - failed.size() - skipped, failed.size(),
               skipped > 0 ? fmt::format(", {} skipped", skipped) : "");
    if (!failed.empty()) {
      throw Error("these checks failed:\n{}Run one again with `berth-build check NAME`.", indentedList(failed));
    }
  }

 private:
  static void report(std::string_view result, const Check& check, const std::string& remark) {
    fmt::print("{}{}{}{}\n", result, check.name, check.about.empty() ? "" : ": " + check.about,
               remark.empty() ? "" : " (" + remark + ")");
    std::fflush(stdout);
  }

  bool hasSite() {
    return site_ && std::ranges::contains(Destination(*site_, workspace_.folder()).list(""), "index.json");
  }

  bool passes(const Check& check) {
    std::string finding;
    try {
      progress_.run(check.name, [&](Log& log) {
        if (check.kind == Check::Kind::kPublishedFixes) {
          const Site site(site_.value_or(""), workspace_.folder() / "site", Site::Access::kRead);
          finding = checkPublishedFixes(repository_, project_, site.catalogue());
        } else if (check.kind == Check::Kind::kApiNumbers) {
          finding = checkApiNumbers(repository_, project_, check, previousRelease(repository_, project_));
        } else {
          log.run({check.command, repository_.workTree()});
        }
      });
    } catch (const Error& error) {
      throwIfInterrupted();
      warn(error.what());
      report("FAILED   ", check, "");
      return false;
    }
    report("passed   ", check, finding);
    if (check.kind != Check::Kind::kPublishedFixes) {  // which can change while the commit stays
      request_.onPassed(check.name);
    }
    return true;
  }

  const CheckRequest& request_;
  Repository repository_;
  Project project_;
  std::vector<Check> checks_;
  std::optional<std::string> site_;
  Workspace workspace_;
  Progress progress_{workspace_, false};
};

}  // namespace

void runCheck(const CheckRequest& request) {
  Checklist checklist(request);
  if (request.onlyLists) {
    request.listsAsJson ? checklist.listAsJson() : checklist.list();
  } else {
    checklist.run();
  }
}

}  // namespace berth::release
