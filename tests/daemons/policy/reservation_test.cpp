#include "tests/daemons/policy/world.hpp"
#include "tests/support/scratch.hpp"

namespace berth::test {
namespace {

const std::string kNodes = "NodeName=n[1-4] CPUs=2\nPartitionName=p Nodes=ALL\n";
constexpr Time kHour = 3600;

// NOLINTBEGIN(concurrency-mt-unsafe): the tests have one thread
class Reservations : public testing::Test {
 protected:
  Reservations() { setZone("UTC"); }
  ~Reservations() override { setZone(variable(userEnvironment(), "TZ").c_str()); }

  static void setZone(const char* zone) {
    ::setenv("TZ", zone, 1);
    ::tzset();
  }
};
// NOLINTEND(concurrency-mt-unsafe)

TEST_F(Reservations, KeepOthersOutAndLetTheirOwnInOnTime) {
  World world(kNodes);
  EXPECT_EQ(world.reserve("StartTime=now+1hour Duration=60 NodeCnt=3 Users=ann Accounts=x Groups=c"),
            "Reservation created: ann_1\n");
  const JobId before = world.submit("-N4 -t60", "bob");
  const JobId across = world.submit("-N2 -t61", "bob");
  const JobId inside = world.submit("-N1 -t10 --reservation=ann_1");
  const JobId byAccount = world.submit("-t10 --reservation=ann_1 -Ax", "bob");
  const JobId byGroup = world.submit("-t10 --reservation=ann_1", "cy");
  EXPECT_THAT([&] { world.submit("--reservation=ann_1", "bob"); }, ThrowsMessage<Error>(HasSubstr("Access denied")));
  EXPECT_THAT([&] { world.submit("-N4 --reservation=ann_1"); }, ThrowsMessage<Error>(HasSubstr("ann_1 has too few")));
  EXPECT_EQ(world.state(inside), "Reservation");
  EXPECT_THAT(world.why(across), HasSubstr("reserved: ann_1, from 2026-12-28T01:00:00 to 2026-12-28T02:00:00"));
  world.restart();
  world.pass(3 * kHour);
  EXPECT_THAT((std::array{world.startOf(before), world.startOf(inside), world.startOf(byAccount),
                          world.startOf(byGroup), world.startOf(across)}),
              ElementsAre(0, kHour, kHour, kHour, 2 * kHour));
  EXPECT_TRUE(world.cluster().reservations.empty());
}

TEST_F(Reservations, AreRefusedWhereSomethingIsInTheWay) {
  World world(kNodes);
  world.submit("-t120 -wn1");
  world.reserve("ReservationName=one StartTime=now Duration=60 Nodes=n2 Users=ann");
  for (const auto& [words, message] : {std::pair("StartTime=now Duration=5 Nodes=n1 Users=a", "n1 has a job"),
                                       {"StartTime=now Duration=5 Nodes=n2 Users=a", "one has n2 then"},
                                       {"StartTime=now Duration=5 NodeCnt=3 Users=a", "only 2 nodes"},
                                       {"StartTime=now Duration=5 Nodes=n9 Users=a", "Invalid node name"},
                                       {"StartTime=now Duration=5 Nodes=n3", "nobody could use"},
                                       {"StartTime=2020-01-01 Duration=5 Nodes=n3 Users=a", "over already"},
                                       {"Days=MON StartTime=8:00 Nodes=n3 Users=a", "needs an EndTime"},
                                       {"Flags=REPLACE", "Berth has maint"},
                                       {"ReservationName=one", "Duplicate"}}) {
    EXPECT_THAT(([&, given = words] { world.reserve(given); }), ThrowsMessage<Error>(HasSubstr(message)));
  }
  EXPECT_THROW(world.call(ChangeReservation{ChangeReservation::Action::kDelete, "one"}, "ann"), Error);
  const JobId id = world.submit("--reservation=one -N1 -c2");
  const JobId waiting = world.submit("--reservation=one");
  world.update("ReservationName=one Flags=MAINT,OVERLAP");
  world.update("ReservationName=one Duration+=30 Users+=bob,cy Users-=cy Flags=MAGNETIC Flags-=OVERLAP");
  const Reservation changed = world.cluster().reservations.at("one");
  EXPECT_EQ(std::tuple(changed.duration, changed.users, changed.isMaintenance, changed.isMagnetic, changed.mayOverlap),
            std::tuple(5400, Words{"ann", "bob"}, true, true, false));
  EXPECT_THROW(world.update("ReservationName=one Duration=0"), Error);
  EXPECT_THROW(world.update("ReservationName=one Users=-root"), Error);
  world.call(ChangeReservation{ChangeReservation::Action::kDelete, "one"});
  EXPECT_EQ(world.state(id), "RUNNING");
  EXPECT_EQ(world.state(waiting), "ReservationDeleted");
}

TEST_F(Reservations, LeaveThePriorityReservationToOthersAndShutOutWhomTheyNoLongerList) {
  World world(kNodes);
  world.reserve("ReservationName=r StartTime=now+30days Duration=60 NodeCnt=1 Users=ann");
  std::vector<JobId> early(40);
  std::ranges::generate(
      early, [&, minutes = 0]() mutable { return world.submit(fmt::format("--reservation=r -t{}", ++minutes)); });
  world.submit("-t2");
  const JobId wide = world.submit("-n8 -t2");
  world.submit("-t600");
  world.pass(600);
  EXPECT_EQ(world.startOf(wide), 120);
  EXPECT_THAT(world.why(early.back()), HasSubstr("begins at 2027-01-27"));
  world.update("ReservationName=r Users=bob");
  world.pass(Time{30} * 86400);
  EXPECT_EQ(world.state(early[0]), "ReservationDeleted");
}

TEST_F(Reservations, EmptyTheClusterForMaintenanceAndWasteNoTimeBefore) {
  World world(kNodes);
  world.reserve("ReservationName=fix StartTime=02:00 EndTime=03:00 Nodes=ALL Flags=MAINT");
  const JobId tooLong = world.submit("-t180");
  const JobId fits = world.submit("-N4 --exclusive -t120");
  EXPECT_EQ(world.state(tooLong), "ReqNodeNotAvail, Reserved for maintenance");
  const JobId admins = world.submit("--reservation=fix -t5", "root");
  world.pass(4 * kHour);
  EXPECT_THAT((std::array{world.startOf(fits), world.startOf(admins), world.startOf(tooLong)}),
              ElementsAre(0, 2 * kHour, 3 * kHour));
}

TEST_F(Reservations, StandingAdmitShortOverlapsAsInMaui) {
  World world(
      kNodes +
      "ReservationName=test StartTime=8:00:00 EndTime=17:00:00 Days=MON,TUE,WED,THU,FRI TaskCount=7 MaxTime=0:30:00");
  world.pass(7 * kHour);
  EXPECT_EQ(world.state(world.submit("-t90")), "RUNNING");
  const JobId overnight = world.submit("-t91");
  const JobId weekend = world.submit("-t2-0");
  world.pass(3 * kHour);
  EXPECT_EQ(world.state(world.submit("-t30")), "RUNNING");
  EXPECT_THAT([&] { world.submit("-t4-0"); }, ThrowsMessage<Error>(HasSubstr("reservations never leave enough nodes")));
  world.pass(Time{7} * 86400);
  EXPECT_EQ(world.startOf(overnight), (16 * kHour) + 1800);
  EXPECT_EQ(world.startOf(weekend), (4 * Time{86400}) + (16 * kHour) + 1800);
}

Words occurrences(const std::string& settings, const std::string& from, int count) {
  const Reservation reservation =
      Config::parse(kNodes + "ReservationName=r Nodes=n1 Users=a " + settings, "").reservations.at(0);
  Words found;
  for (Window window{.end = parseTime(from, 0, Tense::kFuture)}; count-- > 0;) {
    window = reservation.occurrenceAfter(window.end);
    found.push_back(formatTime(window.begin, "%a %R %Z") + formatTime(window.end, " - %R %Z"));
  }
  return found;
}

// The clocks go forward at 02:00 on 28 March 2027, and back at 03:00 on 31 October.
TEST_F(Reservations, FollowTheLocalClockThroughDaylightSaving) {
  setZone("CET-1CEST,M3.5.0,M10.5.0/3");
  EXPECT_THAT(occurrences("Flags=DAILY StartTime=22:00 EndTime=06:00", "2027-03-27T12:00", 2),
              ElementsAre("Sat 22:00 CET - 06:00 CEST", "Sun 22:00 CEST - 06:00 CEST"));
  EXPECT_THAT(occurrences("Flags=DAILY StartTime=22:00 Duration=8:00:00", "2027-10-30T12:00", 2),
              ElementsAre("Sat 22:00 CEST - 06:00 CET", "Sun 22:00 CET - 06:00 CET"));
  EXPECT_THAT(occurrences("Flags=DAILY StartTime=02:30 EndTime=05:00", "2027-03-27T12:00", 2),
              ElementsAre("Sun 03:30 CEST - 05:00 CEST", "Mon 02:30 CEST - 05:00 CEST"));
  EXPECT_THAT(occurrences("Flags=DAILY StartTime=02:15 EndTime=02:45", "2027-10-30T12:00", 2),
              ElementsAre("Sun 02:15 CEST - 02:45 CET", "Mon 02:15 CET - 02:45 CET"));
  EXPECT_THAT(occurrences("Flags=WEEKLY StartTime=2027-03-24T09:00 Duration=60", "2027-03-01", 2),
              ElementsAre("Wed 09:00 CET - 10:00 CET", "Wed 09:00 CEST - 10:00 CEST"));
  EXPECT_THAT(occurrences("Flags=WEEKLY StartTime=2027-03-28T02:30 EndTime=05:00", "2027-03-01", 2),
              ElementsAre("Sun 03:30 CEST - 05:00 CEST", "Sun 02:30 CEST - 05:00 CEST"));

  const Time saturday = parseTime("2027-03-27T12:00", 0, Tense::kFuture);
  World world(kNodes + "ReservationName=night Flags=DAILY StartTime=22:00 EndTime=06:00 Nodes=ALL Users=bob", saturday);
  const JobId id = world.submit("-t11:00:00");
  world.pass(86400);
  EXPECT_EQ(world.startOf(id), 17 * kHour);
}

TEST_F(Reservations, InTheConfigurationCannotDependOnWhenItIsRead) {
  for (const char* times :
       {"StartTime=now Duration=5", "StartTime=8:00 Duration=5", "StartTime=8:00 Duration=5 Flags=WEEKLY"}) {
    EXPECT_THAT([&] { Config::parse(kNodes + "ReservationName=r Nodes=n1 Users=a " + times, "berth.conf"); },
                ThrowsMessage<Error>(HasSubstr("berth.conf:3: the reservation would move")));
  }
}

}  // namespace
}  // namespace berth::test
