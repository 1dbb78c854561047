#pragma once

#include "daemons/commands/show/table.hpp"

namespace berth::commands {

template <typename Row>
struct LsfField {
  std::string_view name;
  std::string_view alias;
  std::string (*text)(const Row&) = nullptr;
};

// The -o, -noheader and -json of an LSF listing.
class LsfOutput {
 public:
  // `things` is the key under which -json counts the records.
  template <typename Row, size_t Count>
  LsfOutput(std::string_view command, std::string_view things, const std::array<LsfField<Row>, Count>& fields)
      : command_(command), things_(things) {
    for (const LsfField<Row>& field : fields) {
      names_.push_back({toUpper(field.name), toUpper(field.alias)});
    }
  }

  Flags flags();
  [[nodiscard]] bool hasHeading() const { return hasHeading_; }
  [[nodiscard]] bool isJson() const { return json_.isWanted(); }
  // If not, the command prints its own table.
  [[nodiscard]] bool isChosen() const { return isJson() || !columns_.empty(); }

  template <typename Row, size_t Count>
  void print(const std::array<LsfField<Row>, Count>& fields, const std::vector<Row>& rows) {
    print(rows.size(), [&](size_t row, size_t field) { return fields.at(field).text(rows[row]); });
  }

 private:
  struct Name {
    std::string heading;
    std::string alias;
  };
  using Cells = std::function<std::string(size_t row, size_t field)>;

  void choose(std::string_view format);
  void print(size_t rows, const Cells& textOf);
  void printJson(size_t rows, const Cells& textOf);

  std::string_view command_;
  std::string_view things_;
  std::vector<Name> names_;
  std::vector<Column> columns_;
  std::string delimiter_ = " ";
  bool hasHeading_ = true;
  JsonList json_;
};

}  // namespace berth::commands
