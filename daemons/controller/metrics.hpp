#pragma once

#include "daemons/controller/core/cluster.hpp"

namespace berth::controller {

// Prometheus's text format. Each name gets berth_ in front.
class Metrics {
 public:
  using Series = std::map<std::string, double>;  // by the label's value

  void gauge(std::string_view name, std::string_view help, double value) {
    add("gauge", name, help, "", {{"", value}});
  }
  void gauge(std::string_view name, std::string_view help, std::string_view label, const Series& series) {
    add("gauge", name, help, label, series);
  }
  void counter(std::string_view name, std::string_view help, double value) {
    add("counter", name, help, "", {{"", value}});
  }
  void addCluster(const Cluster& cluster);

  [[nodiscard]] const std::string& text() const { return text_; }

 private:
  void add(std::string_view type, std::string_view name, std::string_view help, std::string_view label,
           const Series& series);

  std::string text_;
};

}  // namespace berth::controller
