#include "daemons/profiles/hdf5.hpp"

#include <algorithm>
#include <bit>

#include "common/error.hpp"
#include "common/text.hpp"
#include "daemons/model/host_list.hpp"

namespace berth::h5 {
namespace {

constexpr size_t kValueLimit = size_t{1} << 28;  // in one table
constexpr uintmax_t kSmallFile = uintmax_t{8} << 20;

// The format of HDF5 1.8, whose small groups take no tree or heap of their own.
hid_t fileAccess() {
  static const hid_t list = [] {
    H5dont_atexit();  // it would crash on a file that could not be closed
    H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);
    const hid_t access = check(H5Pcreate(H5P_FILE_ACCESS));
    check(H5Pset_libver_bounds(access, H5F_LIBVER_V18, H5F_LIBVER_V18));
    check(H5Pset_file_locking(access, false, true));
    check(H5Pset_cache(access, 0, 1, 0, 1));
    // A merge never comes back to what it has written, and a cache that grows would only spread over more memory.
    H5AC_cache_config_t cache{.version = H5AC__CURR_CACHE_CONFIG_VERSION};
    check(H5Pget_mdc_config(access, &cache));
    cache.min_size = cache.initial_size = cache.max_size = size_t{48} << 10;
    check(H5Pset_mdc_config(access, &cache));
    return access;
  }();
  return list;
}

hid_t withParents() {
  static const hid_t list = [] {
    const hid_t links = check(H5Pcreate(H5P_LINK_CREATE));
    check(H5Pset_create_intermediate_group(links, 1));
    return links;
  }();
  return list;
}

Handle rowType(const std::vector<Column>& columns) {
  Handle type(H5Tcreate(H5T_COMPOUND, columns.size() * sizeof(double)));
  for (size_t i = 0; i < columns.size(); ++i) {
    check(H5Tinsert(type, columns[i].name.c_str(), i * sizeof(double),
                    columns[i].isInteger ? H5T_NATIVE_UINT64 : H5T_NATIVE_DOUBLE));
  }
  return type;
}

void writeAttribute(hid_t object, const char* name, hid_t type, hid_t typeInMemory, const void* value) {
  const hsize_t one = 1;
  const Handle attribute(
      check(H5Aexists(object, name)) > 0
          ? H5Aopen(object, name, H5P_DEFAULT)
          : H5Acreate2(object, name, type, Handle(H5Screate_simple(1, &one, nullptr)), H5P_DEFAULT, H5P_DEFAULT));
  check(H5Awrite(attribute, typeInMemory, value));
}

}  // namespace

hid_t check(hid_t result) {
  if (result >= 0) {
    return result;
  }
  std::string cause;
  const auto takeFirst = [](unsigned, const H5E_error2_t* error, void* text) -> herr_t {
    *static_cast<std::string*>(text) = orEmpty(error->desc);
    return 1;
  };
  H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, takeFirst, &cause);
  // A failed system call comes with a page of detail.
  const std::vector<std::string> quoted =
      splitFields(cause.substr(std::min(cause.find("error message = '"), cause.size())), '\'');
  throw Error("{}", printable(quoted.size() > 1 ? quoted[1] : cause));
}

Handle::~Handle() {
  if (id_ >= 0) {
    H5Idec_ref(id_);
  }
}

// A small one is read in one go, which is also one moment of a file that is being written.
Handle openFile(const fs::path& path) {
  static const hid_t inMemory = [] {
    const hid_t access = check(H5Pcopy(fileAccess()));
    check(H5Pset_fapl_core(access, 1, false));
    return access;
  }();
  std::error_code absent;
  return Handle(
      H5Fopen(path.c_str(), H5F_ACC_RDONLY, fs::file_size(path, absent) <= kSmallFile ? inMemory : fileAccess()));
}

// Most tables have few chunks, so the nodes of their index are small.
Handle createFile(const fs::path& path) {
  const hid_t access = fileAccess();
  const Handle creation(H5Pcreate(H5P_FILE_CREATE));
  check(H5Pset_istore_k(creation, 4));
  return Handle(H5Fcreate(path.c_str(), H5F_ACC_EXCL, creation, access));
}

Handle makeGroup(hid_t place, const std::string& path) {
  return Handle(H5Gcreate2(place, path.c_str(), withParents(), H5P_DEFAULT, H5P_DEFAULT));
}

bool has(hid_t group, const std::string& name) { return check(H5Lexists(group, name.c_str(), H5P_DEFAULT)) > 0; }

std::vector<std::string> namesIn(hid_t group) {
  std::vector<std::string> names;
  const auto take = [](hid_t, const char* name, const H5L_info_t*, void* list) -> herr_t {
    static_cast<std::vector<std::string>*>(list)->emplace_back(name);
    return 0;
  };
  check(H5Literate(group, H5_INDEX_NAME, H5_ITER_NATIVE, nullptr, take, &names));
  std::ranges::sort(names, isNaturallyBefore);
  return names;
}

void setAttribute(hid_t object, const char* name, int64_t value) {
  writeAttribute(object, name, std::in_range<int32_t>(value) ? H5T_STD_I32LE : H5T_STD_I64LE, H5T_NATIVE_INT64, &value);
}

void setAttribute(hid_t object, const char* name, const std::string& value) {
  const Handle type(H5Tcopy(H5T_C_S1));
  check(H5Tset_size(type, value.size() + 1));
  writeAttribute(object, name, type, type, value.c_str());
}

std::optional<int64_t> numberAttribute(hid_t object, const char* name) {
  if (check(H5Aexists(object, name)) == 0) {
    return std::nullopt;
  }
  const Handle attribute(H5Aopen(object, name, H5P_DEFAULT));
  if (H5Sget_simple_extent_npoints(Handle(H5Aget_space(attribute))) != 1) {
    throw Error("its attribute {} is not one number", name);
  }
  int64_t value = 0;
  check(H5Aread(attribute, H5T_NATIVE_INT64, &value));
  return value;
}

TableWriter::TableWriter(hid_t place, const std::string& path, const std::vector<Column>& columns, size_t rowsInChunk)
    : columns_(columns), type_(rowType(columns)) {
  const hsize_t chunk = rowsInChunk;
  const hsize_t most = H5S_UNLIMITED;
  const Handle layout(H5Pcreate(H5P_DATASET_CREATE));
  check(H5Pset_chunk(layout, 1, &chunk));
  dataset_ = Handle(H5Dcreate2(place, path.c_str(), type_, Handle(H5Screate_simple(1, &rows_, &most)), withParents(),
                               layout, H5P_DEFAULT));
}

// The library would convert the numbers far more slowly.
void TableWriter::append(std::span<const double> values) {
  std::vector<uint64_t> words(values.size());
  for (size_t i = 0; i < values.size(); ++i) {
    words[i] =
        columns_[i % columns_.size()].isInteger ? static_cast<uint64_t>(values[i]) : std::bit_cast<uint64_t>(values[i]);
  }
  const hsize_t count = values.size() / columns_.size();
  const hsize_t size = rows_ + count;
  check(H5Dset_extent(dataset_, &size));
  const Handle place(H5Dget_space(dataset_));
  check(H5Sselect_hyperslab(place, H5S_SELECT_SET, &rows_, nullptr, &count, nullptr));
  check(H5Dwrite(dataset_, type_, Handle(H5Screate_simple(1, &count, nullptr)), place, H5P_DEFAULT, words.data()));
  rows_ = size;
}

Table Table::read(hid_t dataset) {
  Table table;
  const Handle type(H5Dget_type(dataset));
  for (unsigned i = 0; std::cmp_less(i, check(H5Tget_nmembers(type))); ++i) {
    const std::unique_ptr<char, herr_t (*)(void*)> name(H5Tget_member_name(type, i), H5free_memory);
    table.columns.emplace_back(orEmpty(name.get()), H5Tget_member_class(type, i) == H5T_INTEGER);
  }
  const auto rows = static_cast<size_t>(check(H5Sget_simple_extent_npoints(Handle(H5Dget_space(dataset)))));
  if (table.columns.empty() || rows > kValueLimit / table.columns.size()) {
    throw Error("a table has no columns, or over {} values", kValueLimit);
  }
  std::vector<uint64_t> words(rows * table.columns.size());
  check(H5Dread(dataset, rowType(table.columns), H5S_ALL, H5S_ALL, H5P_DEFAULT, words.data()));
  table.values.resize(words.size());
  for (size_t i = 0; i < words.size(); ++i) {
    table.values[i] = table.columns[i % table.columns.size()].isInteger ? static_cast<double>(words[i])
                                                                        : std::bit_cast<double>(words[i]);
  }
  return table;
}

size_t Table::column(std::string_view name) const {
  std::vector<std::string> names;
  for (const Column& each : columns) {
    if (toLower(each.name) == toLower(name)) {
      return names.size();
    }
    names.push_back(printable(each.name));
  }
  throw Error("the series has no item {:.80}, but {}", printable(name), join(names, ", "));
}

}  // namespace berth::h5
