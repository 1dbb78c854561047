#include "daemons/store/migration.hpp"

#include "common/error.hpp"
#include "common/file.hpp"

namespace berth {
namespace {

size_t formatOf(Sqlite& database) {
  Rows row = database.query("PRAGMA user_version");
  return row.next() ? static_cast<size_t>(row.number(0)) : 0;
}

void backUp(Sqlite& database, const fs::path& copy) {
  const std::string draft = copy.native() + "~";
  fs::remove(draft);
  database.run("VACUUM INTO CAST(? AS TEXT)", draft);
  syncPath(draft);
  fs::rename(draft, copy);
  syncPath(fs::absolute(copy).parent_path());
}

}  // namespace

void migrate(Sqlite& database, const std::string& path, std::span<const char* const> scripts) {
  const size_t format = formatOf(database);
  if (format > scripts.size()) {
    throw Error("{0} has format {1}, and this Berth reads format {2}; run the newer Berth, or restore {0}.format{2}",
                path, format, scripts.size());
  }
  if (format == scripts.size()) {
    return;
  }
  if (format > 0) {
    backUp(database, fmt::format("{}.format{}", path, format));
  }
  std::string all = "BEGIN;";
  for (const char* script : scripts.subspan(format)) {
    all += script;
  }
  database.runScript(fmt::format("{}; PRAGMA user_version = {}; COMMIT", all, scripts.size()).c_str());
}

}  // namespace berth
