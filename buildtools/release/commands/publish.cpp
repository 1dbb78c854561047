// berth-build publish: changes a download site's catalogue, and puts a new edition of the site in force.
#include "buildtools/release/commands/commands.hpp"
#include "buildtools/release/site/changes.hpp"
#include "buildtools/release/site/edition.hpp"
#include "common/error.hpp"

namespace berth::release {

void runPublish(const PublishRequest& request) {
  const SigningKey key(request.signingKey);
  const std::vector<std::string> inputs =
      request.inputs.empty() && request.withdrawn.empty() && !request.url ? Arguments{"dist"} : request.inputs;
  for (const std::string& input : inputs) {
    if (!fs::exists(input)) {
      throw Error("cannot find {}; name a build's output folder, or a patch", input);
    }
  }
  const std::string name = requireSite(request.site, ".");
  Workspace workspace(request.work);
  Progress progress(workspace, request.quiet);
  if (inputs.empty() && Destination(name, workspace.folder()).list(".site").empty()) {
    throw Error("there is no site at {}; check its name, or publish a build there first", name);
  }
  std::unique_ptr<Site> site;
  progress.run("Open " + name, [&](Log&) {
    site = std::make_unique<Site>(name, workspace.folder() / "site",
                                  request.dryRun ? Site::Access::kRead : Site::Access::kWrite);
  });

  Changes changes(*site, key.fingerprint(), workspace.folder() / "keys");
  std::vector<std::string> results;
  if (request.url) {
    changes.setUrl(*request.url);
  }
  for (const std::string& input : inputs) {
    progress.run("Verify and index " + input, [&](Log& log) {
      results.push_back(fs::is_directory(input) ? changes.addBuild(input, request.distribution, log)
                                                : changes.addPatch(input));
    });
  }
  for (const std::string& what : request.withdrawn) {
    results.push_back(changes.withdraw(what, request.reason));
  }

  // A renewed key reaches the readers by publishing anything again.
  const bool hasNewKey = !site->catalogue().key.empty() &&
                         Keyring(workspace.folder() / "keys", std::nullopt).publicKey(key.fingerprint()) !=
                             readFile(site->oldEdition() / "key.asc");
  if (!request.dryRun &&
      (hasNewKey || !changes.added().empty() || changes.catalogue().text() != site->catalogue().text())) {
    progress.run("Write and sign the indexes", [&](Log& log) { writeEdition(changes.catalogue(), *site, key, log); });
    progress.run("Send them", [&](Log&) { site->commit(changes.added()); });
  }
  for (const std::string& result : results) {
    fmt::print("{}{}\n", request.dryRun ? "After this: " : "", result);
  }
}

}  // namespace berth::release
