#include "daemons/agent/step/pmi_wire.hpp"
#include "daemons/commands/show/table.hpp"
#include "daemons/commands/submit/script.hpp"
#include "tests/support/scratch.hpp"

namespace berth::test {
namespace {

using commands::Script;

TEST(Scripts, DirectivesAreSplitAsAShellWould) {
  const Script script = Script::parse(
      "#!/bin/sh\n# words\n#SBATCH -J 'a #b'\\ c --comment=\"it's\" # -x\n\n  #SBATCH -N2\ntrue\n#SBATCH -n1\n");
  ASSERT_EQ(script.directives.size(), 1);
  EXPECT_THAT(script.directives[0].words, ElementsAre("-J", "a #b c", "--comment=it's"));
  EXPECT_THAT(script.warnings,
              ElementsAre(HasSubstr("line 5 is only a comment"), HasSubstr("line 7 is only a comment")));
  EXPECT_THAT(errorOf([] { Script::parse("#!/bin/sh\n#SBATCH -J 'a\n"); }), HasSubstr("line 2: a quote is not closed"));
}

TEST(Scripts, ANoBreakSpaceIsBlankOutsideQuotes) {
  const Script script = Script::parse("#!/bin/sh\n\u00A0\n#SBATCH\u00A0-J 'x\u00A0y'\u00A0--time=10\u00A0\ntrue\n");
  ASSERT_EQ(script.directives.size(), 1);
  EXPECT_THAT(script.directives[0].words, ElementsAre("-J", "x\u00A0y", "--time=10"));
}

TEST(Tables, EachSortKeyKeepsItsOwnDirection) {
  using Field = commands::Field<int>;
  const std::array fields = {Field{'t', "Tens", "", [](const int& row) { return std::to_string(row / 10); }},
                             Field{'o', "Ones", "", [](const int& row) { return std::to_string(row % 10); }}};
  const auto sortedBy = [&](std::string_view keys) {
    std::vector<int> rows = {21, 12, 22, 11};
    commands::sortRows<int>(rows, fields, keys);
    return rows;
  };
  for (const char* keys : {"t,-o", ",t,-o", "+t,,-o"}) {
    EXPECT_THAT(sortedBy(keys), ElementsAre(12, 11, 22, 21)) << keys;
  }
  EXPECT_THAT(sortedBy("%o%t"), ElementsAre(11, 21, 12, 22));
}

TEST(Pmi, RequestsComeInPieces) {
  std::string received = "cmd=put key=k value=a b\ncmd=ba";
  EXPECT_EQ(step::takePmiRequest(received, 1), (step::PmiRequest{{"cmd", "put"}, {"key", "k"}, {"value", "a b"}}));
  EXPECT_FALSE(step::takePmiRequest(received, 1));
  received = step::formatPmiReply({{"cmd", "x"}, {"value", "a;b"}}, 2);
  EXPECT_EQ(received, "17    cmd=x;value=a;;b;");
  EXPECT_EQ(step::takePmiRequest(received, 2), (step::PmiRequest{{"cmd", "x"}, {"value", "a;b"}}));
}

TEST(Pmi, TheMappingIsShort) {
  EXPECT_EQ(step::describeMapping({0, 0, 1, 1, 2}), "(vector,(0,2,2),(2,1,1))");
  EXPECT_EQ(step::describeMapping({0, 1, 0, 1, 0, 1}), "(vector,(0,2,1))");
}

}  // namespace
}  // namespace berth::test
