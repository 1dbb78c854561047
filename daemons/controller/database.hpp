#pragma once

#include "daemons/host/daemon.hpp"
#include "daemons/store/store.hpp"

// Which database a controller uses, its key, and the commands that copy both.
namespace berth::controller {

constexpr const char* kDatabaseFile = "berth.db";

// Refuses to leave a cluster's jobs behind in the kind of database that it does not name.
void requireRightDatabase(const Settings& settings, const fs::path& state);

// Controllers that share a database share the key, so it is kept there. A backup has it too.
std::string loadOrMakeKey(Records& records, bool isShared, const fs::path& state);
// Empty until a controller has led.
std::string readSharedKey(Sql& database);

// Copies berth.db to the PostgreSQL database, and sets it aside.
void moveDatabase(const Settings& settings, const fs::path& state);
// Writes a berth.db, from either kind of database, while the controller runs.
void backUp(const Settings& settings, const fs::path& state, const fs::path& target);

}  // namespace berth::controller
