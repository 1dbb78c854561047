#include "daemons/controller/database.hpp"

#include <fcntl.h>
#include <grp.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/error.hpp"
#include "common/temporary_folder.hpp"
#include "common/text.hpp"
#include "daemons/store/migration.hpp"
#include "daemons/store/postgres.hpp"
#include "daemons/wire/tls.hpp"

namespace berth::controller {
namespace {

constexpr const char* kMovedFile = "berth.db.moved";
constexpr const char* kKeyFile = "controller.key";
constexpr const char* kKeyFact = "key";

// Root acts as the folder's owner, who is the controller's user: to PostgreSQL too, and for any file that it makes.
class AsOwnerOf {
 public:
  explicit AsOwnerOf(const fs::path& folder) {
    struct stat status{};
    if (::stat(folder.c_str(), &status) != 0) {
      throw systemError("open", folder.native());
    }
    if (user_ == 0 &&
        (::setgroups(0, nullptr) != 0 || ::setegid(status.st_gid) != 0 || ::seteuid(status.st_uid) != 0)) {
      throw systemError("act as the owner of", folder.native());
    }
    if (::geteuid() != status.st_uid) {
      throw Error("{} belongs to the controller's user; run this as that user, or as root", folder.native());
    }
  }
  AsOwnerOf(const AsOwnerOf&) = delete;
  AsOwnerOf& operator=(const AsOwnerOf&) = delete;
  ~AsOwnerOf() {
    std::ignore = ::seteuid(user_);
    std::ignore = ::setegid(group_);
  }

 private:
  uid_t user_ = ::geteuid();
  gid_t group_ = ::getegid();
};

std::string readKeyFile(const fs::path& state) {
  const fs::path file = state / kKeyFile;
  try {
    std::string key(fs::exists(file) ? trim(readFile(file)) : "");
    if (fs::exists(file)) {
      const Identity sound(key);
    }
    return key;
  } catch (const Error& error) {
    throw Error("{}: {}; restore it, or delete it and enrol every host again", file.native(), error.what());
  }
}

std::unique_ptr<Sql> openExisting(const fs::path& file) {
  if (!fs::exists(file)) {
    throw Error("there is no {}; run this on the controller's host, with its -f and --dir", file.native());
  }
  return openSqlite(file);
}

void saveKey(std::unique_ptr<Sql> database, const std::string& key) {
  if (Store store(std::move(database)); !key.empty()) {
    store.saveFact(kClusterFacts, kKeyFact, key);
    store.commit();
  }
}

}  // namespace

void requireRightDatabase(const Settings& settings, const fs::path& state) {
  const bool hasFile = fs::exists(state / kDatabaseFile);
  if (!settings.databaseUrl.empty() && hasFile) {
    throw Error("berth.conf has a DatabaseURL, but the jobs are in {}; run `berth move-database`, or remove that file",
                (state / kDatabaseFile).native());
  }
  if (settings.databaseUrl.empty() && !hasFile && fs::exists(state / kMovedFile)) {
    throw Error("the jobs have moved to PostgreSQL; set DatabaseURL again, or put a `berth backup` at {}",
                (state / kDatabaseFile).native());
  }
}

std::string loadOrMakeKey(Records& records, bool isShared, const fs::path& state) {
  const std::string stored = records.loadFacts(kClusterFacts)[kKeyFact];
  const std::string filed = isShared && !stored.empty() ? "" : readKeyFile(state);
  std::string key = filed.empty() ? stored : filed;
  key = key.empty() ? Identity::newKey() : key;
  if (!isShared && filed.empty()) {
    replaceFile(state / kKeyFile, key + "\n");
  }
  if (const std::string wanted = isShared ? key : ""; stored != wanted) {
    records.saveFact(kClusterFacts, kKeyFact, wanted);
  }
  return key;
}

std::string readSharedKey(Sql& database) { return database.format() == 0 ? "" : readClusterFact(database, kKeyFact); }

void moveDatabase(const Settings& settings, const fs::path& state) {
  if (settings.databaseUrl.empty()) {
    throw Error("set DatabaseURL in berth.conf first");
  }
  const AsOwnerOf owner(state);
  const File lock = lockFolder(state, "controller");
  const fs::path file = state / kDatabaseFile;
  saveKey(openExisting(file), readKeyFile(state));
  Postgres target(settings.databaseUrl, 0);
  if (!target.tryToLead()) {
    throw Error("a controller is using {}; stop every one first", target.name());
  }
  migrate(target);
  if (Rows any = target.query("SELECT 1 FROM queue UNION ALL SELECT 1 FROM history LIMIT 1"); any.next()) {
    throw Error("{} has jobs already; name an empty database or, if they are these, remove {}", target.name(),
                file.native());
  }
  const uint64_t rows = copyDatabase(*openSqlite(file), target);
  fs::rename(file, state / kMovedFile);
  syncPath(state);
  fmt::print("Moved {} rows to {}. Start the controllers, and then delete {}.\n", rows, target.name(),
             (state / kMovedFile).native());
}

void backUp(const Settings& settings, const fs::path& state, const fs::path& target) {
  if (fs::exists(fs::symlink_status(target))) {
    throw Error("{} is there already; name a new file", target.native());
  }
  std::unique_ptr<Sql> source;
  std::string key;
  {
    const AsOwnerOf owner(state);
    key = settings.databaseUrl.empty() ? readKeyFile(state) : "";
    source = settings.databaseUrl.empty() ? openExisting(state / kDatabaseFile)
                                          : std::make_unique<Postgres>(settings.databaseUrl, 0);
  }
  const TemporaryFolder folder(fs::absolute(target).native() + ".");
  const fs::path draft = folder.path() / kDatabaseFile;
  const uint64_t rows = copyDatabase(*source, *openSqlite(draft));
  saveKey(openSqlite(draft), key);
  syncPath(draft);
  fs::rename(draft, target);
  syncPath(fs::absolute(target).parent_path());
  fmt::print("Wrote {} rows to {}. It has the controller's key and users' scripts, so keep it secret.\n", rows,
             target.native());
}

}  // namespace berth::controller
