#include "daemons/store/migration.hpp"

#include <vector>

#include "common/error.hpp"
#include "common/status_line.hpp"
#include "common/text.hpp"

namespace berth {
namespace {

std::string marks(size_t count) { return join(std::vector<std::string>(count, "?"), ","); }

// A page at a time, each starting after the last key of the one before.
uint64_t copyTable(const Table& table, Sql& from, Sql& to) {
  const size_t keys = split(table.key, ',').size();
  const std::string order = fmt::format("ORDER BY {} LIMIT {}", table.key, table.rowsAtOnce);
  std::vector<std::string> keyBytes(keys);
  std::vector<SqlValue> after;
  std::string insert;
  Activity activity(fmt::format("Copying the table {}", table.name));
  for (uint64_t count = 0;;) {
    const std::string condition = after.empty() ? "" : fmt::format("WHERE ({}) > ({})", table.key, marks(keys));
    Rows row = from.select(fmt::format("SELECT * FROM {} {} {}", table.name, condition, order), after);
    std::vector<SqlValue> values(static_cast<size_t>(row.columns()));
    insert = fmt::format("INSERT INTO {} VALUES({})", table.name, marks(values.size()));
    for (int place = 0; place < table.rowsAtOnce; ++place, ++count) {
      if (!row.next()) {
        return count;
      }
      for (size_t i = 0; i < values.size(); ++i) {
        values[i] = row.value(static_cast<int>(i));
      }
      to.change(insert, values);
      activity.advance();
    }
    after.assign(values.begin(), values.begin() + static_cast<ptrdiff_t>(keys));
    for (size_t i = 0; i < keys; ++i) {
      if (const auto* bytes = std::get_if<std::string_view>(&after[i])) {
        after[i] = keyBytes[i] = *bytes;
      }
    }
  }
}

}  // namespace

void migrate(Sql& database, std::span<const char* const> scripts) {
  const size_t format = database.format();
  if (format > scripts.size()) {
    throw Error(
        "{0} has format {1}, and this Berth reads format {2}; run the newer Berth, or restore the copy beside it whose "
        "name ends in format{2}",
        database.name(), format, scripts.size());
  }
  if (format == scripts.size()) {
    return;
  }
  if (format > 0) {
    database.keepCopy(fmt::format("format{}", format));
  }
  database.begin(Sql::Access::kWrite);
  for (const char* script : scripts.subspan(format)) {
    database.runScript(script);
  }
  database.setFormat(scripts.size());
  database.commit();
}

uint64_t copyDatabase(Sql& from, Sql& to) {
  from.begin(Sql::Access::kRead);
  if (const size_t format = from.format(); format != kMigrations.size()) {
    throw Error("{} has format {}, and this Berth has format {}; start this Berth's controller on it first",
                from.name(), format, kMigrations.size());
  }
  migrate(to);
  to.begin(Sql::Access::kWrite);
  uint64_t count = 0;
  for (const Table& table : kTables) {
    to.run(fmt::format("DELETE FROM {}", table.name));
    count += copyTable(table, from, to);
  }
  to.commit();
  from.rollBack();
  return count;
}

}  // namespace berth
