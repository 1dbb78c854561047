// berth-build release: check, tag, build and sign, push, publish. Each stage first looks whether it is done already.
#include <algorithm>

#include "buildtools/release/commands/checkout.hpp"
#include "buildtools/release/commands/commands.hpp"
#include "buildtools/release/sign/signed_files.hpp"
#include "buildtools/release/sign/signing_key.hpp"
#include "buildtools/release/site/changes.hpp"
#include "buildtools/release/site/repositories.hpp"
#include "buildtools/release/source/location.hpp"
#include "common/error.hpp"
#include "common/interrupt.hpp"

namespace berth::release {
namespace {

// What earlier runs for this version have done that cannot be seen otherwise, a line for each. It lies in git's folder.
class Journal {
 public:
  Journal(const Repository& repository, const Version& version)
      : path_(repository.commonFolder() / fmt::format("berth-release-{}", version.text())),
        lines_(split(fs::exists(path_) ? readFile(path_) : "", '\n')) {}

  [[nodiscard]] bool has(const std::string& line) const { return std::ranges::contains(lines_, line); }

  void add(const std::string& line) {
    lines_.push_back(line);
    replaceFile(path_, join(lines_, "\n") + "\n");
  }

 private:
  fs::path path_;
  std::vector<std::string> lines_;
};

class Release {
 public:
  explicit Release(const ReleaseRequest& request)
      : request_(request),
        repository_(openCheckout(request.checkout)),
        head_(repository_.requireCommit("HEAD")),
        project_(projectAt(repository_, head_, "HEAD")),
        key_(request.build.signingKey.value_or("")),
        remote_(requireRemote(repository_, request.remote)),
        site_(requireSite(request.publish.site, repository_.workTree())),
        tag_(project_.findOwnTag(repository_.tags()).value_or(project_.tagName())),
        journal_(repository_, project_.meta.version()),
        workspace_(Workspace::aside(request.build.work)) {}

  void run() {
    lookAhead();
    const std::vector<std::pair<std::string, void (Release::*)()>> stages = {
        {"Run the checklist", &Release::check},
        {fmt::format("Tag {:.12} as {}", head_, tag_), &Release::tag},
        {"Build and sign, into " + request_.build.output, &Release::build},
        {fmt::format("Push {} to {}", branchToPush().empty() ? "the tag" : "the tag and " + branchToPush(), remote_),
         &Release::push},
        {"Publish at " + site_, &Release::publish}};
    for (size_t i = 0; i < stages.size(); ++i) {
      if (!request_.build.quiet || request_.build.dryRun) {
        fmt::print("== {}/{} {}\n", i + 1, stages.size(), stages[i].first);
        std::fflush(stdout);
      }
      try {
        if (!request_.build.dryRun) {
          std::invoke(stages[i].second, this);
        }
      } catch (const Error& error) {
        if (interrupted()) {  // the error's own text is not shown then
          warn("the same command goes on from here");
        }
        throw Error("{}\n{} The same command goes on from here.", error.what(),
                    i + 1 == stages.size() ? "The tag is pushed." : "Nothing is pushed or published by this run.");
      }
    }
  }

 private:
  [[nodiscard]] std::string ref() const { return "refs/tags/" + tag_; }
  // Empty if there is none.
  [[nodiscard]] std::string tagObject() const {
    return repository_.run({"for-each-ref", "--format=%(objectname)", ref()});
  }

  // Finds what would stop the later stages, before the hours that the checks may take.
  void lookAhead() {
    requireClean(repository_);
    const std::string pushed =
        splitFields(repository_.run({"ls-remote", "--refs", "--", remote_, ref()}), '\t').front();
    if (!pushed.empty() && pushed != tagObject()) {
      throw Error("{} has a tag {} already, which is not the one here; fetch it, or run `berth-build bump`", remote_,
                  tag_);
    }
    trySite();
    writeFile(workspace_.folder() / "trial", "");
    key_.signBeside(workspace_.folder() / "trial");
    for (const std::string& kind : rehearseBuild({.source = request_.checkout, .revision = head_}, buildRequest())) {
      requireRepositoryTool(kind);
    }
    if (const std::string branch = branchToPush(); !branch.empty()) {
      runPush({"--dry-run", "--no-verify", "--", remote_, head_ + ":" + branch});
    }

    if (const std::optional<std::string> tagged = repository_.findCommit(ref()); tagged && tagged != head_) {
      if (!pushed.empty() || !journal_.has("tagged " + tagObject())) {
        throw Error("{} is tagged already, on another commit than HEAD; check out {}, or run `berth-build bump`",
                    project_.meta.version().text(), tag_);
      }
      if (request_.build.dryRun) {
        return;
      }
      abandon(*tagged);
    }
    if (tagObject().empty()) {
      makeTag({.checkout = request_.checkout, .dryRun = true});
    } else if (!repository_.isTagSigned(tag_)) {
      throw Error(
          "the tag {0} is not signed; if nobody has it yet, run `git tag --delete {0}`, and else `berth-build bump`",
          tag_);
    } else if (keyring_.signerOfTag(repository_, tag_) != key_.fingerprint()) {
      throw Error("the tag {} is signed with another key than {}; sign with that one, or delete the tag", tag_,
                  key_.fingerprint());
    }
  }

  void trySite() {
    const PublishRequest& publish = request_.publish;
    requirePlain(publish.distribution.value_or("any"), "a distribution's name");
    const Site site(site_, workspace_.folder() / "site",
                    request_.build.dryRun ? Site::Access::kRead : Site::Access::kWrite);
    Changes trial(site, key_.fingerprint(), workspace_.folder() / "keys");
    trial.requireProject(project_.meta.name(), "HEAD");
    if (publish.url) {
      trial.setUrl(*publish.url);
    }
    for (const PublishedRelease& release : site.catalogue().releases) {
      if (release.asVersion() == project_.marked(project_.meta.version()) &&
          (release.commit != head_ || !release.withdrawn.empty())) {
        throw Error("{} has published {} before; run `berth-build bump`", site_, release.asVersion().text());
      }
    }
  }

  // An earlier run failed before its push, and the fix has moved HEAD. Nobody else has seen that tag or those files.
  void abandon(const std::string& commit) const {
    for (const Recorded& record : recordedIn(request_.build.output)) {
      if (record.commit == commit && record.tag == tag_) {
        fs::remove(record.path);
      }
    }
    repository_.run({"update-ref", "-d", ref()});
    warn(fmt::format("the tag {} was never pushed, so it moves from {:.12} to HEAD", tag_, commit));
  }

  void check() {
    if (project_.settings.checks.empty()) {
      warn(fmt::format("{} lists no checks", kSettingsFile));
      return;
    }
    const auto line = [&](const std::string& name) { return fmt::format("passed {} {}", head_, name); };
    CheckRequest request{.checkout = request_.checkout, .site = site_, .work = request_.build.work};
    for (const Check& check : project_.settings.checks) {
      if (journal_.has(line(check.name))) {
        request.passed.insert(check.name);
      }
    }
    request.onPassed = [&](const std::string& name) {
      if (isAsAtStart()) {
        journal_.add(line(name));
      }
    };
    runCheck(request);
  }

  [[nodiscard]] bool isAsAtStart() const {
    return repository_.requireCommit("HEAD") == head_ && repository_.editedFiles().empty();
  }

  void tag() {
    if (!isAsAtStart()) {
      throw Error("the checkout changed while the checks ran; commit or undo that");
    }
    if (tagObject().empty()) {
      makeTag({.checkout = request_.checkout, .signingKey = key_.selector()});
      journal_.add("tagged " + tagObject());
    }
  }

  // The line for a finished build: what was asked for, and what came of it.
  [[nodiscard]] std::string builtLine() const {
    const BuildRequest& build = request_.build;
    const fs::path sums = fs::path(build.output) / kChecksumList;
    return "built " + sha256(join({tagObject(), join(build.formats, ","), build.compression, join(build.with, ","),
                                   join(build.without, ","), build.rpmMacros ? readFile(*build.rpmMacros) : "",
                                   fs::exists(sums) ? readFile(sums) : ""},
                                  "\n"));
  }

  [[nodiscard]] bool isBuilt() const {
    try {
      return journal_.has(builtLine()) &&
             SignedFiles::verify(request_.build.output, keyring_).signer == key_.fingerprint();
    } catch (const Error&) {
      throwIfInterrupted();
      return false;
    }
  }

  [[nodiscard]] BuildRequest buildRequest() const {
    BuildRequest build = request_.build;
    build.formats = build.formats.empty() ? Arguments{"all"} : build.formats;
    return build;
  }

  void build() {
    if (!isBuilt()) {
      buildRelease({.source = request_.checkout, .revision = tag_, .snapshot = false}, buildRequest());
      journal_.add(builtLine());
    }
  }

  // Under its own name, whatever it tracks. Empty if there is none, or the remote has the commit.
  [[nodiscard]] std::string branchToPush() const {
    const std::string branch = repository_.run({"rev-parse", "--symbolic-full-name", "HEAD"});
    return branch != "HEAD" &&
                   repository_.run({"for-each-ref", "--count=1", "--contains", head_, "refs/remotes/" + remote_})
                       .empty()
               ? branch
               : "";
  }

  void runPush(const Arguments& arguments) const {
    if (const Outcome outcome = capture(repository_.command(Arguments{"push", "--no-follow-tags"} + arguments));
        outcome.status != 0) {
      throw Error("cannot push to {}:\n{}", remote_, trim(outcome.errors));
    }
  }

  // The branch goes with the tag, or neither does.
  void push() {
    const std::string branch = branchToPush();
    runPush(Arguments{"--atomic", "--", remote_, ref()} +
            (branch.empty() ? Arguments() : Arguments{head_ + ":" + branch}));
  }

  void publish() {
    PublishRequest request = request_.publish;
    request.inputs = {request_.build.output};
    request.site = site_;
    request.signingKey = key_.selector();
    request.work = request_.build.work;
    request.quiet = request_.build.quiet;
    runPublish(request);
  }

  const ReleaseRequest& request_;
  Repository repository_;
  std::string head_;
  Project project_;
  SigningKey key_;
  std::string remote_;
  std::string site_;
  std::string tag_;
  Journal journal_;
  Workspace workspace_;
  Keyring keyring_{workspace_.folder() / "keys", std::nullopt};
};

}  // namespace

void runRelease(const ReleaseRequest& request) { Release(request).run(); }

}  // namespace berth::release
