#pragma once

#include <hdf5.h>

#include <optional>
#include <span>

#include "common/file.hpp"

// What profiles need of the HDF5 library. Its failures are thrown.
namespace berth::h5 {

// Throws, with the library's innermost message, if the result is below zero.
hid_t check(hid_t result);

// Any open object of the library's.
class Handle {
 public:
  Handle() = default;
  explicit Handle(hid_t id) : id_(check(id)) {}
  Handle(Handle&& other) noexcept : id_(std::exchange(other.id_, H5I_INVALID_HID)) {}
  Handle& operator=(Handle other) noexcept {
    std::swap(id_, other.id_);
    return *this;
  }
  ~Handle();

  operator hid_t() const { return id_; }
  // For a file that was written: its last writes can fail.
  void close() { check(H5Idec_ref(std::exchange(id_, H5I_INVALID_HID))); }

 private:
  hid_t id_ = H5I_INVALID_HID;
};

// It takes no lock, so that a running job's file can be read. Call one of these first.
Handle openFile(const fs::path& path);
// Throws if it is there.
Handle createFile(const fs::path& path);

// With the groups above it.
Handle makeGroup(hid_t place, const std::string& path);
bool has(hid_t group, const std::string& name);
// Numbers come in their order.
std::vector<std::string> namesIn(hid_t group);

// In place of any that is there. As in Slurm, each is a list of one, and a number has 32 bits if it fits.
void setAttribute(hid_t object, const char* name, int64_t value);
void setAttribute(hid_t object, const char* name, const std::string& value);
std::optional<int64_t> numberAttribute(hid_t object, const char* name);

struct Column {
  std::string name;
  bool isInteger = false;
};

// A list of rows of numbers, which can grow.
class TableWriter {
 public:
  // A chunk takes its whole room in the file, however few rows it has.
  TableWriter(hid_t place, const std::string& path, const std::vector<Column>& columns, size_t rowsInChunk);

  void append(std::span<const double> values);
  [[nodiscard]] hid_t dataset() const { return dataset_; }

 private:
  std::vector<Column> columns_;
  Handle type_;
  Handle dataset_;
  hsize_t rows_ = 0;
};

struct Table {
  std::vector<Column> columns;
  std::vector<double> values;  // row by row

  static Table read(hid_t dataset);

  [[nodiscard]] size_t rows() const { return values.size() / columns.size(); }
  [[nodiscard]] double at(size_t row, size_t column) const { return values[(row * columns.size()) + column]; }
  // In any letter case. Throws, with the names that there are, if it has none.
  [[nodiscard]] size_t column(std::string_view name) const;
};

}  // namespace berth::h5
