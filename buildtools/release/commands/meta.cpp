// berth-build meta: checks META, and prints its fields and the names that follow from them.
#include <nlohmann/json.hpp>

#include "buildtools/release/commands/commands.hpp"
#include "buildtools/release/source/selection.hpp"
#include "buildtools/release/tarball/tarball.hpp"
#include "common/error.hpp"
#include "common/status_line.hpp"
#include "common/text.hpp"

namespace berth::release {
namespace {

using Fields = std::vector<std::pair<std::string, std::string>>;

bool isLooseMetaFile(const std::string& source) {
  const std::string name = toLower(fs::path(source).filename().native());
  const bool isTarball =
      name.contains(".tar") || name.ends_with(".tgz") || name.ends_with(".txz") || name.contains(".tbz");
  std::error_code unreadable;
  return !isTarball && fs::exists(source, unreadable) && !fs::is_directory(source);
}

// A checkout's META is read as it is on disk. The commit's tags are held against it only while it is unedited.
Project projectInRepository(const Repository& repository, const std::optional<std::string>& given) {
  const std::string revision = given.value_or("HEAD");
  if (given || repository.isBare()) {
    const std::string commit = repository.requireCommit(revision);
    Project project = projectAt(repository, commit, revision);
    project.requireAgreement({revision});
    project.requireAgreement(repository.tags({"--points-at", commit}));
    return project;
  }
  Project project = projectIn(repository.workTree());
  if (repository.readFile(revision, "META") == project.meta.text()) {
    project.requireAgreement(repository.tags({"--points-at", revision}));
  }
  return project;
}

Project readProject(const SourceRequest& request, Workspace& workspace, Progress& progress) {
  const bool loose = isLooseMetaFile(request.source);
  const Location location = loose ? Location() : Location::open(request.source, workspace, progress);
  if (location.repository) {
    return projectInRepository(*location.repository, request.revision);
  }
  if (request.revision) {
    throw Error("{} is no git repository, so it has no revisions; leave out -r", request.source);
  }
  if (loose) {
    const bool inProject = fs::path(request.source).filename() == "META";
    return inProject ? projectIn(fs::absolute(request.source).parent_path())
                     : Project{Meta(readFile(request.source), request.source), {}};
  }
  return location.tarball.empty() ? projectIn(location.folder)
                                  : Project::read(filesIn(location.folder), request.source + ":META");
}

void checkTag(const Project& project, const std::string& tag) {
  if (project.findOwnTag({tag})) {
    return;
  }
  for (const ReleaseTag& release : project.releaseTags({tag})) {
    project.meta.requireAgreement(tag, release.version);
  }
  throw Error("'{}' is not a release tag of this project; META's would be {}", tag, project.tagName());
}

Fields derivedFields(const Project& project, const Version& version, const std::string& compression) {
  const Tarball tarball{
      .project = project.meta.name(), .version = version, .compression = &compressionNamed(compression)};
  return {{"name", tarball.project},
          {"version", version.number},
          {"release", version.release},
          {"tag", project.tagName()},
          {"tarball", tarball.fileName()},
          {"rpm-version", version.rpmVersion()},
          {"deb-version", version.debVersion()}};
}

void print(const Fields& fields, bool json) {
  nlohmann::ordered_json object;
  for (const auto& [key, value] : fields) {
    if (json) {
      object[key] = value;
    } else {
      fmt::print("{:<15} {}\n", key + ":", value);
    }
  }
  if (json) {
    fmt::print("{}\n", object.dump(2, ' ', false, nlohmann::json::error_handler_t::replace));
  }
}

}  // namespace

void runMeta(const SourceRequest& source, const MetaRequest& request) {
  Workspace workspace(request.work);
  Progress progress(workspace, !hasStatusLine());
  std::optional<Selection> snapshot;
  if (source.snapshot) {
    snapshot = selectSource(source, workspace, progress);
    snapshot->requireNoStrayEdits();
  }
  const Project project = snapshot ? snapshot->project : readProject(source, workspace, progress);
  if (request.tag) {
    checkTag(project, *request.tag);
  }

  Fields fields = derivedFields(project, snapshot ? snapshot->version : project.marked(project.meta.version()),
                                request.compression);
  std::map<std::string, size_t> positions;
  for (size_t i = 0; i < fields.size(); ++i) {
    positions.emplace(canonicalKey(fields[i].first), i);
  }
  for (const Meta::Field& field : project.meta.fields()) {
    if (positions.emplace(canonicalKey(field.key), fields.size()).second) {
      fields.emplace_back(toLower(field.key), field.value);
    }
  }

  if (!request.field) {
    print(fields, request.json);
  } else if (const auto found = positions.find(canonicalKey(*request.field)); found == positions.end()) {
    throw Error("there is no field '{}'; run `berth-build meta` to see them all", *request.field);
  } else if (request.json) {
    print({fields[found->second]}, true);
  } else {
    fmt::print("{}\n", fields[found->second].second);
  }
}

}  // namespace berth::release
