#pragma once

#include <span>

#include "daemons/model/config.hpp"

// Other systems' configuration files, line by line, as berth.conf.
namespace berth::commands {

// A line, and what has become of it. One with several settings may be partly each.
struct Statement {
  std::string place;
  std::string text;
  Words lines;  // of berth.conf
  Words needless;
  Words unsupported;
  Words remarks;  // on how the translation differs

  // Adds the line if Berth can read it, and otherwise gives the reason as unsupported.
  void translate(const std::string& line);
};

struct Translation {
  std::vector<Statement> statements;
  Words closing;  // lines that come of the whole file, as of its system's defaults
};

// What goes for some keys: why they are not needed, or their name in berth.conf.
struct KeyRule {
  std::string_view keys;  // with spaces between them; one that ends in * is a prefix
  std::string_view text;
};

// Empty if it is not there. Letter case does not count.
std::string_view lookUp(std::span<const KeyRule> rules, std::string_view key);

// The lines that are not blank or a comment, without their comments. One that ends in \ goes on.
std::vector<Statement> statementsOf(const Source& file);
// What it throws is unsupported.
void translateEach(Translation& translation, const std::function<void(Statement&)>& translate);
Words wordsIn(std::string_view text);
// As Key=Value in berth.conf.
std::string setting(std::string_view key, std::string_view value);

Translation fromSlurm(const Source& file, const Config::Reader& read);
Translation fromMaui(const Source& file);
Translation fromLsf(const Source& file);
Translation fromPbsMom(const Source& file);
// By its content.
Translation translate(const Source& file, const Config::Reader& read);

// Each line of each file stands there as a comment, with what has become of it.
std::string asConfig(const std::vector<Translation>& files);

}  // namespace berth::commands
