#include "buildtools/release/git/url.hpp"
#include "tests/support/scratch.hpp"

namespace berth::test {
namespace {

TEST(Urls, CredentialsAreMasked) {
  EXPECT_EQ(release::withoutCredentials("at 'https://me:p/a@ss@host/r.git': no"), "at 'https://***@host/r.git': no");
  EXPECT_EQ(release::withoutCredentials("https://host/r?token=abc failed"), "https://host/r?*** failed");
  EXPECT_EQ(release::withoutCredentials("https://host/r by me@host"), "https://host/r by me@host");
}

TEST(Urls, SubmodulesResolveAsInGit) {
  EXPECT_EQ(release::resolveSubmoduleUrl("https://host/a/top.git/", "../sub.git"), "https://host/a/sub.git");
  EXPECT_EQ(release::resolveSubmoduleUrl("git@host:top.git", "../sub.git"), "git@host:sub.git");
  EXPECT_EQ(release::resolveSubmoduleUrl("/srv/a/top", "./../../b/sub"), "/srv/b/sub");
  EXPECT_EQ(release::resolveSubmoduleUrl("/srv/top", "https://other/sub"), "https://other/sub");
}

}  // namespace
}  // namespace berth::test
