#pragma once

#include "common/error.hpp"
#include "common/process.hpp"
#include "daemons/store/postgres.hpp"

namespace berth::test {

// Empty unless the tests run under with-postgres.
inline std::string postgresUrl() { return variable(userEnvironment(), "BERTH_TEST_DATABASE"); }

// The database that SQLite would have at that path. Under with-postgres, it is a schema there.
inline std::unique_ptr<Sql> openDatabase(const std::string& path = ":memory:") {
  if (postgresUrl().empty()) {
    return openSqlite(path);
  }
  const fs::path file = path;
  const std::string schema = fmt::format("test{}{}", std::hash<std::string>()(file.parent_path() / file.stem()),
                                         file.has_extension() ? "_" + file.extension().native().substr(1) : "");
  Postgres(postgresUrl(), 0)
      .runScript(fmt::format("{} CREATE SCHEMA IF NOT EXISTS {}",
                             path == ":memory:" ? "DROP SCHEMA IF EXISTS " + schema + " CASCADE;" : "", schema));
  return std::make_unique<Postgres>(postgresUrl() + "&options=-csearch_path%3D" + schema, 0);
}

}  // namespace berth::test
