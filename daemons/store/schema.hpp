#pragma once

#include <array>
#include <string_view>

namespace berth {

// A `record` is an encoded message, and `crc` is its CRC-32. Many jobs have the same context, so each is kept once.
// `hours` and `arrivals` bound the ids of the jobs that ended, and that were submitted, in each hour.
constexpr const char* kFirstFormat = R"(
  CREATE TABLE queue(id INTEGER PRIMARY KEY, owner INTEGER, crc INTEGER, record BLOB);
  CREATE TABLE history(family INTEGER, task INTEGER, id INTEGER, restarts INTEGER, is_last BOOLEAN, badness INTEGER,
                       owner INTEGER, ended INTEGER, crc INTEGER, record BLOB,
                       PRIMARY KEY(family, task, id, restarts)) WITHOUT ROWID;
  CREATE INDEX history_of_owners ON history(owner, family, task, id, restarts, ended);
  CREATE INDEX history_of_tasks ON history(id) WHERE id <> family;
  CREATE INDEX failures ON history(family, badness) WHERE is_last AND badness > 0;
  CREATE TABLE hours(hour INTEGER PRIMARY KEY, first_family INTEGER);
  CREATE TABLE arrivals(hour INTEGER PRIMARY KEY, last_family INTEGER);
  CREATE TABLE steps(id INTEGER, restarts INTEGER, step INTEGER, crc INTEGER, record BLOB,
                     PRIMARY KEY(id, restarts, step)) WITHOUT ROWID;
  CREATE TABLE completions(place INTEGER PRIMARY KEY, record BLOB);
  CREATE TABLE payloads(family INTEGER PRIMARY KEY, context BLOB, crc INTEGER, record BLOB);
  CREATE TABLE contexts(hash BLOB PRIMARY KEY, uses INTEGER, body INTEGER) WITHOUT ROWID;
  CREATE TABLE context_bodies(id INTEGER PRIMARY KEY, record BLOB);
  CREATE TABLE tokens(token BLOB PRIMARY KEY, job INTEGER, time INTEGER) WITHOUT ROWID;
  CREATE TABLE facts(kind BLOB, name BLOB, record BLOB, PRIMARY KEY(kind, name)) WITHOUT ROWID;
)";

// One script for each format. A released one never changes. Identity.cmake counts them, so that no patch adds one.
inline constexpr std::array kMigrations = {kFirstFormat};

struct Table {
  std::string_view name;
  std::string_view key;  // its first columns
  int rowsAtOnce = 0;    // fewer if they can be large
};

// Those of the newest format.
inline constexpr std::array kTables = {
    Table{"queue", "id", 2000},         Table{"history", "family,task,id,restarts", 2000},
    Table{"hours", "hour", 2000},       Table{"payloads", "family", 50},
    Table{"contexts", "hash", 2000},    Table{"context_bodies", "id", 50},
    Table{"tokens", "token", 2000},     Table{"facts", "kind,name", 200},
    Table{"arrivals", "hour", 2000},    Table{"steps", "id,restarts,step", 2000},
    Table{"completions", "place", 2000}};

}  // namespace berth
