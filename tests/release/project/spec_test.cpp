#include "buildtools/release/project/spec.hpp"
#include "tests/support/scratch.hpp"

namespace berth::test {
namespace {

std::string stamped(const std::string& spec) {
  return release::stampSpec(spec, "demo", {"2.0", "rc1"}, "demo-2.0-rc1.tar.xz");
}

TEST(SpecFile, FillsInThePreambleAndNothingAfterIt) {
  const std::string rest =
      "%description\nVersion: 9 is better.\nSource: of joy\n%package tools\nVersion: 0.1\nRelease: 4\n%prep\n";
  EXPECT_EQ(
      stamped("Name:    see META file\nVersion:\nRelease: see META file\nSource0: http://x/y.tgz\nSource1: extra\n" +
              rest + "%setup -q -n %{name}-%{version}-%{release} -a 1\n%setup -T -D -n other\n"),
      "Name:    demo\nVersion: 2.0\nRelease: 0rc1\nSource0: demo-2.0-rc1.tar.xz\nSource1: extra\n" + rest +
          "%setup -q -n demo-2.0-rc1 -a 1\n%setup -T -D -n other\n");
}

TEST(SpecFile, KeepsTheProjectsOwnMacrosAndName) {
  EXPECT_EQ(stamped("Name: demo-el\nVersion: 1.0\n%define rel\t1\nRelease: %{rel}%{?extraver}%{?dist}\n"),
            "Name: demo-el\nVersion: 2.0\n%define rel\t0rc1\nRelease: %{rel}%{?extraver}%{?dist}\n");
  EXPECT_EQ(stamped("version: 1\nRELEASE: 3%{?site:.%{site}}%{?dist}\n"),
            "version: 2.0\nRELEASE: 0rc1%{?site:.%{site}}%{?dist}\n");
  EXPECT_EQ(stamped("Version: 1\nRelease: %{?build}%{?dist}\n"), "Version: 2.0\nRelease: 0rc1%{?dist}\n");
}

TEST(SpecFile, LosesEveryByteOrderMark) {
  EXPECT_EQ(stamped("\xEF\xBB\xBF\xEF\xBB\xBFVersion: 1\n"), "Version: 2.0\n");
}

TEST(SpecFile, SetsTheFolderHoweverSetupIsCalled) {
  for (const auto& [before, after] :
       std::map<std::string, std::string>{{"%setup ", "%setup -n demo-2.0-rc1"},
                                          {"%autosetup -p1", "%autosetup -p1 -n demo-2.0-rc1"},
                                          {"%setup -qn %{lua: print('x')}", "%setup -qn demo-2.0-rc1"},
                                          {"%setup -q -c", "%setup -q -c"}}) {
    EXPECT_EQ(stamped("Version: 1\r\n%prep\r\n" + before), "Version: 2.0\n%prep\n" + after + "\n");
  }
}

TEST(SpecFile, ASitesSuffixAndPathsIntoTheFolderFollow) {
  EXPECT_EQ(
      stamped("Version: 1\nRelease: 1%{?dist}.site\n%prep\n%setup\n%build\ncd %{_builddir}/%{name}-%{version}/x\n"),
      "Version: 2.0\nRelease: 0rc1%{?dist}.site\n%prep\n%setup -n demo-2.0-rc1\n%build\n"
      "cd %{_builddir}/demo-2.0-rc1/x\n");
}

TEST(SpecFile, AnotherKindOfSpecIsLeftAlone) {
  EXPECT_EQ(stamped("a = Analysis()\r\nname: x"), "a = Analysis()\r\nname: x");
}

}  // namespace
}  // namespace berth::test
