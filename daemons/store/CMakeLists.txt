add_library(berth_store STATIC history.cpp migration.cpp postgres.cpp sqlite.cpp store.cpp)
target_link_libraries(berth_store PUBLIC berth_messages PRIVATE PkgConfig::libdeflate PkgConfig::libpq PkgConfig::sqlite3)
