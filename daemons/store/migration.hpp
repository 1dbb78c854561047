#pragma once

#include "daemons/store/schema.hpp"
#include "daemons/store/sql.hpp"

namespace berth {

// Brings a database to the newest format, in one transaction. Script N takes format N to N + 1, and an empty database
// has format 0. Of one that has data, it first keeps a copy labelled formatN, which the Berth that wrote it can open.
void migrate(Sql& database, std::span<const char* const> scripts = kMigrations);

// Replaces all in `to` with what `from` has at one moment, in one transaction. Returns the number of rows.
uint64_t copyDatabase(Sql& from, Sql& to);

}  // namespace berth
