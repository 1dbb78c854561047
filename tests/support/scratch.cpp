#include "tests/support/scratch.hpp"

#include <fcntl.h>

#include <cstdlib>

namespace berth::test {

std::string errorOf(const std::function<void()>& action) {
  try {
    action();
  } catch (const Error& error) {
    return error.what();
  }
  return "no error";
}

fs::path sourceFolder() { return BERTH_SOURCE; }

fs::path berthBuild() { return BERTH_BUILD; }

Scratch::Scratch() {
  std::string pattern = fs::canonical(fs::temp_directory_path()) / "berth-test-XXXXXX";
  if (::mkdtemp(pattern.data()) == nullptr) {
    throw systemError("create", pattern);
  }
  root_ = pattern;
  fs::create_directory(at("tmp"));
  put("home/.gitconfig",
      "[user]\nname = Tester\nemail = tester@example.org\n[init]\ndefaultBranch = main\n"
      "[protocol \"file\"]\nallow = always\n");
  environment = {{"PATH", variable(userEnvironment(), "PATH")},
                 {"HOME", at("home")},
                 {"TMPDIR", at("tmp")},
                 {"LC_ALL", "C.UTF-8"},
                 {"GIT_CONFIG_NOSYSTEM", "1"},
                 {"GIT_TERMINAL_PROMPT", "0"},
                 {"GIT_CEILING_DIRECTORIES", root_.parent_path()}};
}

Scratch::~Scratch() {
  if (hasKey_) {
    capture(command({"gpgconf", "--kill", "all"}));
    capture(command({"gpgconf", "--remove-socketdir"}));
  }
  removeTree(root_);
}

void Scratch::put(const fs::path& path, std::string_view content, bool executable) const {
  fs::create_directories(at(path).parent_path());
  writeFile(at(path), content);
  fs::permissions(at(path), static_cast<fs::perms>(executable ? 0755 : 0644));
}

std::string Scratch::get(const fs::path& path) const { return capturedText(File(at(path), O_RDONLY)); }

std::vector<std::string> Scratch::list(const fs::path& folder) const {
  return fs::exists(at(folder)) ? listTree(at(folder)) : std::vector<std::string>();
}

std::string Scratch::find(const fs::path& folder, std::string_view part) const {
  std::vector<std::string> names = list(folder);
  std::erase_if(names, [&](const std::string& name) { return !name.contains(part); });
  if (names.size() != 1) {
    throw Error("expected one '{}' among: {}", part, join(list(folder), " "));
  }
  return at(folder) / names.front();
}

Command Scratch::command(Arguments arguments, const fs::path& in) const {
  return {std::move(arguments), at(in), environment};
}

std::string Scratch::run(const Arguments& arguments, const fs::path& in) const {
  return outputOf(command(arguments, in));
}

std::string Scratch::git(const Arguments& arguments, const fs::path& in) const {
  return run(Arguments{"git"} + arguments, in);
}

std::string Scratch::berth(const Arguments& arguments, const fs::path& in) const {
  return run(Arguments{berthBuild()} + arguments, in);
}

std::string Scratch::refusal(const Arguments& arguments, const fs::path& in) const {
  const Outcome outcome = capture(command(Arguments{berthBuild()} + arguments, in));
  EXPECT_THAT(outcome.status, testing::AnyOf(1, 2)) << displayCommand(arguments) << "\n" << outcome.errors;
  EXPECT_THAT(outcome.errors, Not(testing::ContainsRegex("Sanitizer|runtime error")));
  return outcome.errors;
}

void Scratch::commit(const std::string& subject, const fs::path& in) {
  if (!fs::exists(at(in) / ".git")) {
    git({"init", "--quiet"}, in);
  }
  environment["GIT_AUTHOR_DATE"] = environment["GIT_COMMITTER_DATE"] = fmt::format("{} +0530", clock_);
  clock_ += 60;
  git({"add", "--all"}, in);
  git({"commit", "--quiet", "--allow-empty", "-m", subject}, in);
}

void Scratch::commitVersion(const std::string& version, const std::string& release) {
  put("repo/META", fmt::format("Name: demo\nVersion: {}\nRelease: {}\n", version, release));
  put("repo/NEWS", fmt::format("* Changes in demo {}-{}\n -- Something is new.\n", version, release));
  commit("Set the version");
}

void Scratch::commitFixture(const std::string& name) {
  fs::copy(sourceFolder() / "tests/release/fixtures" / name, at("repo"), fs::copy_options::recursive);
  // Stored under another name, because rpmbuild -t would find it in Berth's own tarball.
  if (fs::exists(at("repo/demo.spec.txt"))) {
    fs::rename(at("repo/demo.spec.txt"), at("repo/demo.spec"));
  }
  commitVersion("1.2.3", "1");
  berth({"tag"});
}

std::string Scratch::tarball(const Arguments& arguments, const fs::path& in) const {
  removeTree(at("out"));
  berth(Arguments{"--formats", "tar", "-d", at("out")} + arguments, in);
  return find("out", ".tar.");
}

std::string Scratch::shipped(const std::string& archive, const std::string& path) const {
  const std::string name = fs::path(archive).filename();
  const Outcome outcome = capture(command({"tar", "-xOf", archive, name.substr(0, name.rfind(".tar.")) + "/" + path}));
  return outcome.status == 0 ? outcome.output : "not shipped";
}

std::string Scratch::makeKey() {
  hasKey_ = true;
  // For ~/.gnupg, gpg would share the user's own agent in /run/user.
  fs::create_directory(at("gnupg"));
  fs::permissions(at("gnupg"), fs::perms::owner_all);
  environment["GNUPGHOME"] = at("gnupg");
  run({"gpg", "--batch", "--passphrase", "", "--quick-generate-key", "release@example.org", "ed25519", "sign",
       "never"});
  return "release@example.org";
}

}  // namespace berth::test
