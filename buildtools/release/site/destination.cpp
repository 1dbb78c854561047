#include "buildtools/release/site/destination.hpp"

#include <re2/re2.h>

#include "common/error.hpp"
#include "common/interrupt.hpp"
#include "common/text.hpp"

namespace berth::release {

constexpr const char* kSocket = "ssh-socket";

Destination::Destination(const std::string& name, fs::path scratch) : name_(name), scratch_(std::move(scratch)) {
  static const RE2 kUrl(R"((ssh://[\w\[][^/]*)(/.*))", RE2::Latin1);
  static const RE2 kShort(R"((\w[^/:]*):(.*))", RE2::Latin1);
  const bool isUrl = name.contains("://");
  if (RE2::FullMatch(name, isUrl ? kUrl : kShort, &host_, &folder_)) {
    // ssh starts in the home folder.
    folder_ = folder_.starts_with('/') ? folder_ : "./" + folder_.substr(folder_.starts_with("~/") ? 2 : 0);
  } else if (isUrl || name.empty()) {
    throw Error("cannot write to '{}'; give a folder, [USER@]HOST:FOLDER or ssh://[USER@]HOST[:PORT]/FOLDER", name);
  } else {
    folder_ = fs::absolute(name);
  }
}

Destination::~Destination() {
  holder_.reset();
  try {
    if (!isLocal() && fs::exists(scratch_ / kSocket)) {
      capture(ssh({"-O", "exit"}, {}));
    }
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): the connection also ends by itself
  }
}

// The socket's path is relative, because a long one is refused.
Command Destination::ssh(const Arguments& options, const Arguments& words) const {
  const Arguments shared = {"ssh", "-T",   "-oServerAliveInterval=15", "-oControlMaster=auto", "-oControlPersist=60",
                            "-S",  kSocket};
  return {.arguments = shared + options + Arguments{"--", host_} + words, .folder = scratch_, .needsTerminal = true};
}

// ssh hands its words to a shell, so each is quoted.
Command Destination::command(const Arguments& arguments) const {
  if (isLocal()) {
    return {arguments};
  }
  Arguments words;
  for (const std::string& word : arguments) {
    words.push_back("'" + replaceAll(word, "'", R"('\'')") + "'");
  }
  return ssh({}, words);
}

std::string Destination::run(const Arguments& arguments, const File* input, const File* output) const {
  const File text = File::inMemory();
  const File errors = File::inMemory();
  if (Process(command(arguments), {input, output != nullptr ? output : &text, &errors}).wait() != 0) {
    throw Error("`{}` failed for the site {}:\n{}", arguments.front(), name_, trim(capturedText(errors)));
  }
  return capturedText(text);
}

// With 1, test says that there is none. ssh's own failure is 255.
std::vector<std::string> Destination::list(std::string_view folder) const {
  if (capture(command({"test", "-e", at(folder)})).status == 1) {
    return {};
  }
  return split(run({"find", at(folder) + "/", "-mindepth", "1", "-maxdepth", "1", "-printf", "%f\\0"}), '\0');
}

// cat answers once flock has the lock, and ends when its input does.
void Destination::lock(std::string_view path) {
  auto [input, toHolder] = File::pipe("the site's lock");
  auto [fromHolder, output] = File::pipe("the site's lock");
  const File errors = File::inMemory();
  toHolder.write("\n");
  holder_ = std::make_unique<Process>(command({"flock", "--timeout", "900", at(path), "cat"}),
                                      Streams{&input, &output, &errors});
  output.close();
  std::string buffer(256, '\0');
  const bool isHeld = !fromHolder.read(buffer).empty();
  throwIfInterrupted();
  if (!isHeld) {
    throw Error("cannot lock the site {}; another publish may be running:\n{}", name_, trim(capturedText(errors)));
  }
  toHolder_ = std::move(toHolder);
  fromHolder_ = std::move(fromHolder);
}

}  // namespace berth::release
