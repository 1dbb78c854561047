#pragma once

#include <span>

#include "daemons/store/sqlite.hpp"

namespace berth {

// Brings a database to the newest format, in one transaction. Script N takes format N to N + 1, and an empty database
// has format 0. One that has data is first copied to PATH.formatN, which the Berth that wrote it can open.
void migrate(Sqlite& database, const std::string& path, std::span<const char* const> scripts);

}  // namespace berth
