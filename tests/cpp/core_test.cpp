#include <sys/resource.h>

#include <atomic>
#include <csignal>
#include <cstdlib>

#include "core/file.h"
#include "core/machine.h"
#include "core/text.h"
#include "core/thread_pool.h"
#include "linalg/blas_threads.h"
#include "support.h"

namespace randlearn::test {
namespace {

TEST(Numbers, BeyondTheRangeAreZeroOrInfinite) {
  const std::string zeros(400, '0');
  for (const std::string& tiny : {"0." + zeros + "1", std::string("1e-400")})
    EXPECT_EQ(parse_number(tiny), 0.0);
  for (const std::string& huge : {"1" + zeros + ".5", std::string("1e400")})
    EXPECT_EQ(parse_number(huge), HUGE_VAL);
}

TEST(Options, TakeTextAndCheckIt) {
  const Options options{{"n_neurons", "50"}, {"alpha", 2}, {"sketch", "none"}};
  EXPECT_EQ(options["n_neurons"], OptionValue(50));
  EXPECT_EQ(options["alpha"], OptionValue(2.0));
  EXPECT_EQ(options["sketch"], OptionValue());
  EXPECT_EQ(options["precision"], OptionValue("auto"));
  EXPECT_TRUE(refuses<UsageError>([] { Options().set("n_neurns", 5); },
                                  {"n_neurns", "did you mean \"n_neurons\""}));
  EXPECT_TRUE(refuses<UsageError>([] { Options().set("n_neurons", 2.5); },
                                  {"`n_neurons`", "whole", "2.5"}));
  EXPECT_TRUE(refuses<UsageError>([] { Options().set("alpha", "nan"); }, {"`alpha`", "nan"}));
}

TEST(ThreadPool, RunsEachTaskOnceAndSurvivesAnError) {
  ThreadPool pool(4);
  const auto failing = [](Index index, int /*worker*/) {
    if (index >= 7) throw Error(std::to_string(index) + " failed");
  };
  EXPECT_TRUE(refuses<Error>([&] { pool.run(100, failing); }, {"7 failed"}));
  for (int round = 0; round < 200; ++round) {
    std::vector<std::atomic<int>> counts(round);
    pool.run(round,
             [&](Index index, int worker) { counts[index] += worker < pool.threads() ? 1 : 2; });
    ASSERT_EQ(std::count(counts.begin(), counts.end(), 1), round);
  }
}

TEST(ThreadCount, TakesTheTightestQuotaOfAGroupAndItsParents) {
  const Folder folder;
  static_cast<void>(folder.write("cpu.max", "max 100000\n"));
  static_cast<void>(folder.write("a/cpu.max", "250000 100000\n"));
  static_cast<void>(folder.write("a/b/cpu.max", "800000 100000\n"));
  EXPECT_EQ(cgroup_cores(folder.path(), "/a/b"), 3);
  EXPECT_EQ(cgroup_cores(folder.path(), "/"), std::nullopt);
  static_cast<void>(folder.write("a/memory.max", "3000\n"));
  static_cast<void>(folder.write("a/b/memory.max", "max\n"));
  EXPECT_EQ(cgroup_memory(folder.path(), "/a/b"), 3000);
}

TEST(ThreadCount, ReadsAGroupWithColonsInItsPath) {
  const std::string path = "/system.slice/pod:cri-containerd:12ab";
  EXPECT_EQ(cgroup_in("0::" + path, "cpu").value().path, path);
  EXPECT_EQ(cgroup_in("4:cpu,cpuacct:" + path, "cpu").value().path, path);
  EXPECT_EQ(cgroup_in("4:cpu,cpuacct:" + path, "cpu").value().root, "/sys/fs/cgroup/cpu");
  EXPECT_FALSE(cgroup_in("4:cpu,cpuacct:" + path, "memory"));
}

TEST(ThreadCount, IgnoresTheLimitThatDaskSetsForItsWorkers) {
  if (std::getenv("OMP_NUM_THREADS") != nullptr) GTEST_SKIP() << "the limit is inherited";
  const int before = default_threads();
  setenv("OMP_NUM_THREADS", "1", 1);
  setenv("MALLOC_TRIM_THRESHOLD_", "65536", 1);
  EXPECT_EQ(default_threads(), before);
  unsetenv("MALLOC_TRIM_THRESHOLD_");
  EXPECT_EQ(default_threads(), 1);
  unsetenv("OMP_NUM_THREADS");
  EXPECT_EQ(default_threads(), before);
}

TEST(ThreadCount, NoMoreCallBlasAtOnceThanItHasBuffersFor) {
  const int limit = linalg::BlasCall::limit();
  if (limit > 1000) GTEST_SKIP() << "this BLAS states no limit";
  std::atomic<int> inside = 0;
  std::atomic<bool> exceeded = false;
  ThreadPool(3 * limit).run(3 * limit, [&](Index /*index*/, int /*worker*/) {
    const linalg::BlasCall call;
    if (++inside > limit) exceeded = true;
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
    --inside;
  });
  EXPECT_FALSE(exceeded);
}

TEST(OutputFile, AFailedWriteLeavesTheOldFileAndNoOther) {
  const Folder folder;
  const std::string path = folder.write("model", "old");
  rlimit before{};
  getrlimit(RLIMIT_FSIZE, &before);
  const rlimit small{100, before.rlim_max};
  const auto handler = std::signal(SIGXFSZ, SIG_IGN);
  setrlimit(RLIMIT_FSIZE, &small);
  const auto refused = refuses<FileError>([&] { OutputFile(path).write(std::string(1000, 'x')); },
                                          {path, "cannot write"});
  setrlimit(RLIMIT_FSIZE, &before);
  std::signal(SIGXFSZ, handler);
  EXPECT_TRUE(refused);
  EXPECT_EQ(std::string(read_file(path)), "old");
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator(folder.path()), {}), 1);
}

}  // namespace
}  // namespace randlearn::test
