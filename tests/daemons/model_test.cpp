#include <algorithm>
#include <csignal>
#include <random>
#include <set>

#include "common/build_info.hpp"
#include "daemons/model/host_list.hpp"
#include "daemons/model/named_jobs.hpp"
#include "daemons/wire/calls.hpp"
#include "daemons/wire/seal.hpp"
#include "tests/support/scratch.hpp"

namespace berth::test {
namespace {

TEST(Protocols, HaveTheNumberThatMetaGives) {
  const std::vector<std::string> numbers = split(berthApiVersion(), ':');
  EXPECT_EQ(kProtocol, std::stoul(numbers.at(0)) - std::stoul(numbers.at(2)));
}

TEST(IndexSets, AgreeWithPlainSets) {
  std::mt19937 random(1);
  for (int round = 0; round < 500; ++round) {
    std::array<std::set<uint32_t>, 2> plain;
    for (size_t i = 0; i < 30; ++i) {
      plain.at(i % 2).insert(static_cast<uint32_t>(random() % 25));
    }
    const IndexSet left = IndexSet::of({plain[0].begin(), plain[0].end()});
    const IndexSet right = IndexSet::of({plain[1].begin(), plain[1].end()});
    for (uint32_t i = 0; i < 26; ++i) {
      EXPECT_EQ((left | right).contains(i), plain[0].contains(i) || plain[1].contains(i));
      EXPECT_EQ((left & right).contains(i), plain[0].contains(i) && plain[1].contains(i));
      EXPECT_EQ((left - right).contains(i), plain[0].contains(i) && !plain[1].contains(i));
    }
    EXPECT_TRUE((left | right).isSound() && (left - right).isSound());
    EXPECT_THAT(left.lowest(3).list(), testing::ElementsAreArray(plain[0].begin(), std::next(plain[0].begin(), 3)));
  }
}

TEST(HostLists, ExpandAndCompress) {
  EXPECT_THAT(expandHosts("n[08-10,3],login r[1-2]c[0-1]"),
              ElementsAre("n08", "n09", "n10", "n3", "login", "r1c0", "r1c1", "r2c0", "r2c1"));
  EXPECT_EQ(compressHosts({"n9", "n10", "n12", "login", "m01", "m02", "x1"}), "n[9-10,12],login,m[01-02],x1");
  for (const char* bad : {"n[1-", "n]", "n[2-1]", "n[a]", "n[]"}) {
    EXPECT_THAT(errorOf([&] { expandHosts(bad); }), HasSubstr("not a list of hosts")) << bad;
  }
  std::mt19937 random(1);
  for (int round = 0; round < 500; ++round) {
    Words names(random() % 9);
    std::ranges::generate(names, [&] {
      return std::string(1 + (random() % 2), 'n') + std::to_string(1098 + (random() % 4)).substr(random() % 5);
    });
    EXPECT_EQ(expandHosts(compressHosts(names)), names);
  }
}

TEST(Units, AreReadAsSlurmReadsThem) {
  for (const auto& [text, seconds] : {std::pair("5", 300),
                                      {"5:07", 307},
                                      {"1:02:03", 3723},
                                      {"2-3", 183600},
                                      {"1-0:1", 86460},
                                      {"1-0:0:1", 86401},
                                      {"Unlimited", 0}}) {
    EXPECT_EQ(parseDuration(text), seconds) << text;
  }
  for (const auto& [text, size] : {std::pair("100", 100), {"2g", 2048}, {"1GB", 1024}, {"1K", 1}, {"1T", 1 << 20}}) {
    EXPECT_EQ(parseMemory(text), size) << text;
  }
  for (const char* bad : {"", "1.5G", "-2", "1:2:3:4", "99999999999999999999", "5x"}) {
    EXPECT_NE(errorOf([&] { parseDuration(bad); }), "no error") << bad;
    EXPECT_NE(errorOf([&] { parseMemory(bad); }), "no error") << bad;
  }
  EXPECT_EQ(formatShortDuration(3723) + formatShortDuration(86401) + formatMemory(1536) + formatMemory(2048),
            "1:02:031-00:00:011536M2G");
  EXPECT_EQ(parseSignal("sigusr1"), SIGUSR1);
}

TEST(Units, TimesOfDayLieAhead) {
  const Time noon = parseTime("2030-06-15T12:00", 0, Tense::kFuture);
  const auto at = [&](const char* text, Tense tense = Tense::kFuture) {
    return formatTime(parseTime(text, noon, tense));
  };
  EXPECT_EQ(at("9:30"), "2030-06-16T09:30:00");
  EXPECT_EQ(at("9:30", Tense::kPast), "2030-06-15T09:30:00");
  EXPECT_EQ(at("4pm"), "2030-06-15T16:00:00");
  EXPECT_EQ(at("tomorrow"), "2030-06-16T00:00:00");
  EXPECT_EQ(at("now+2hours"), "2030-06-15T14:00:00");
  EXPECT_EQ(at("now-90"), "2030-06-15T11:58:30");
  EXPECT_THAT(errorOf([&] { at("2030-02-30"); }), HasSubstr("is not a time"));
}

TEST(Units, TodayLastsFromMidnightToItsLastSecond) {
  for (const char* moment : {"2030-06-15T00:00:00", "2030-06-15T23:59:59"}) {
    const Time now = parseTime(moment, 0, Tense::kPast);
    EXPECT_EQ(formatTime(parseTime("today", now, Tense::kPast)), "2030-06-15T00:00:00");
    EXPECT_EQ(formatTime(parseTime("tomorrow", now, Tense::kPast)), "2030-06-16T00:00:00");
  }
}

TEST(Arrays, KeepASteppedRangeAsOne) {
  const ArrayPart array = ArrayPart::parse("3-3999999:4%7");
  EXPECT_EQ(array.places.bounds.size(), 2);
  EXPECT_EQ(array.text(), "3-3999999:4%7");
  EXPECT_THAT(array.placesOf(Selector::parse("1_[0-7,9-10,12-15]").tasks).list(), ElementsAre(0, 1, 3));
  EXPECT_EQ(ArrayPart::parse("9,1-3,2").text(), "1-3,9");
  EXPECT_THAT(errorOf([] { ArrayPart::parse("0,1-999999:2"); }), HasSubstr("separate ranges"));
}

TEST(NamedJobs, AgreeWithTheSelectorsOneByOne) {
  for (unsigned seed = 1; seed <= 2000; ++seed) {
    std::mt19937 random(seed);
    const auto below = [&](uint32_t limit) { return static_cast<uint32_t>(random() % limit); };
    std::vector<Selector> selectors(below(8));
    for (Selector& selector : selectors) {
      selector = {1 + below(3), below(8) == 0 ? IndexSet() : IndexSet::of({below(30), below(30), below(30)})};
    }
    Job job{.id = 1 + below(2)};
    job.array = ArrayPart{1, below(4), 1 + below(3), IndexSet::of({below(8), below(8), below(8)})};
    std::vector<uint32_t> expected = job.array->places.list();
    std::erase_if(expected, [&](uint32_t place) {
      return std::ranges::none_of(selectors, [&](const Selector& selector) {
        return selector.tasks.empty()
                   ? selector.id == 1 || selector.id == job.id
                   : selector.id == 1 && selector.tasks.contains(job.array->first + (place * job.array->step));
      });
    });
    EXPECT_EQ(NamedJobs(selectors).placesIn(job).list(), expected) << "seed " << seed;
    EXPECT_EQ(NamedJobs(selectors).has(job), !expected.empty()) << "seed " << seed;
  }
}

TEST(Dependencies, AreParsedOrRefused) {
  EXPECT_EQ(Dependency::parse("afterok:1:2_3,after:4+5,singleton").text(),
            "afterok:1(unfulfilled),afterok:2_3(unfulfilled),after:4+5(unfulfilled),singleton(unfulfilled)");
  for (const char* bad : {"afterok", "afterok:", "before:1", "afterok:1,afterok:2?afterok:3", "afterok:1.0"}) {
    EXPECT_NE(errorOf([&] { Dependency::parse(bad); }), "no error") << bad;
  }
}

TEST(Features, ApplyFromLeftToRight) {
  EXPECT_FALSE(satisfies({"a"}, "a|b&c"));
  EXPECT_TRUE(satisfies({"a"}, "a|(b&c)"));
  for (const std::string& bad : Words{"a&", "(a", "[a|b]", "a*2", std::string(999, '(')}) {
    EXPECT_THAT(errorOf([&] { satisfies({}, bad); }), HasSubstr("Invalid feature specification")) << bad;
  }
}

TEST(Messages, KeepWhatIsPresentButEmpty) {
  const Call sent{1, ChangeJobs{{{}, {5, {}, 0}},
                                ChangeJobs::Action::kUpdate,
                                {.name = "", .timeLimitChange = -60, .dependency = Dependency()}}};
  const auto change = std::get<ChangeJobs>(decode<Call>(encode(sent)).body);
  EXPECT_EQ(change.jobs.size(), 2);
  EXPECT_EQ(change.jobs.at(1).step, 0);
  EXPECT_EQ(change.update.timeLimitChange, -60);
  EXPECT_TRUE(change.update.name && change.update.dependency && !change.update.comment);
  EXPECT_TRUE(std::holds_alternative<DescribeCluster>(decode<Call>(encode(Call{1, DescribeCluster()})).body));
}

TEST(Messages, KeepALazyPartWhetherOrNotItIsOpened) {
  EXPECT_FALSE(decode<StepRecord>(encode(StepRecord())).used);
  EXPECT_TRUE(decode<StepRecord>(encode(StepRecord{.used = Consumption()})).used);
  const std::string bytes = encode(StepRecord{.used = Consumption{.userTime = 5}});
  auto step = decode<StepRecord>(bytes);
  EXPECT_EQ(encode(step), bytes);
  EXPECT_EQ(step.used->userTime, 5);
  EXPECT_EQ(encode(step), bytes);
  step = decode<StepRecord>(bytes);
  step.used.edit().userTime += 2;
  EXPECT_EQ(decode<StepRecord>(encode(step)).used->userTime, 7);
}

TEST(Messages, SkipALaterReleasesFieldsAndRefuseDamage) {
  const std::string bytes = encode(Job{.id = 7, .name = "name"});
  EXPECT_EQ(decode<Job>(bytes + "\xF2\x07\x03new").name, "name");
  EXPECT_THAT(errorOf([&] { decode<Job>(bytes.substr(0, bytes.size() - 1)); }), HasSubstr("malformed"));
  EXPECT_THAT(errorOf([] { decode<Job>(encode(Job{.array = ArrayPart()})); }), HasSubstr("malformed"));
}

TEST(Seals, OpenOnlyInOrderAndWithTheKey) {
  const std::string key = Seal::newKey();
  Seal node(key, 3, Seal::Side::kNode);
  const std::string introduction = Seal::introduce(node);
  EXPECT_THAT(errorOf([&] { Seal::meet(Seal::newKey(), introduction); }), HasSubstr("step's key"));
  EXPECT_THAT(errorOf([&] { Seal::meet(key, "4" + introduction.substr(1)); }), HasSubstr("step's key"));
  Seal srun = Seal::meet(key, introduction);
  const std::string sealed = node.close(Input{"password"});
  EXPECT_THAT(sealed, Not(HasSubstr("password")));
  EXPECT_EQ(std::get<Input>(srun.open(sealed)).bytes, "password");
  EXPECT_THAT(errorOf([&] { srun.open(sealed); }), HasSubstr("step's key"));
}

}  // namespace
}  // namespace berth::test
