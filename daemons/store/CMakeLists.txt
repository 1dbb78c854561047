add_library(berth_store STATIC migration.cpp sqlite.cpp store.cpp)
target_link_libraries(berth_store PUBLIC berth_messages PRIVATE PkgConfig::libdeflate PkgConfig::sqlite3)
