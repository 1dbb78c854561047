#pragma once

#include <functional>

#include "daemons/commands/show/table.hpp"
#include "daemons/host/json_list.hpp"

namespace berth::commands {

// The table of sacct and its kin.
class Report {
 public:
  template <typename Row>
  struct Field {
    std::string_view name;
    int width = 0;  // below zero for text on the left
    std::string (*text)(const Row&) = nullptr;
    bool (*isShown)(const Row&) = nullptr;  // if not on every line
  };

  Flags flags();

  // From NAME[%[-]WIDTH],... A name may be cut short.
  template <typename Row>
  void choose(const std::string& format, std::span<const Field<Row>> fields) {
    std::vector<Part> all;
    for (const Field<Row>& field : fields) {
      all.push_back({field.name, field.width, all.size()});
    }
    chooseAmong(format, all);
  }

  template <typename Row>
  void print(std::span<const Field<Row>> fields, const std::vector<Row>& rows) {
    addHeadings();
    for (const Row& row : rows) {
      add(fields, row);
    }
    finish();
  }

  // The same, a line at a time. The headings come first, even if they are not shown.
  void addHeadings();
  template <typename Row>
  void add(std::span<const Field<Row>> fields, const Row& row) {
    addLine([&](const Part& part) {
      const Field<Row>& field = fields[part.field];
      return field.isShown == nullptr || field.isShown(row) ? field.text(row) : "";
    });
  }
  void flush() { writeOut(text_); }
  void finish();

  [[nodiscard]] bool isJson() const { return json_.isWanted(); }
  [[nodiscard]] bool hasHeadings() const { return hasHeadings_ && !isJson(); }

 private:
  struct Part {
    std::string_view heading;
    int width = 0;
    size_t field = 0;
    Column column;
  };

  void chooseAmong(const std::string& format, const std::vector<Part>& all);
  void addLine(const std::function<std::string(const Part&)>& textOf);

  std::vector<Part> parts_;
  JsonList json_;
  bool hasHeadings_ = true;
  int parsable_ = 0;  // 1 with a delimiter at the end too
  std::string delimiter_ = "|";
  std::string text_;
};

}  // namespace berth::commands
