#include <sys/resource.h>

#include <atomic>
#include <csignal>

#include "core/file.h"
#include "core/machine.h"
#include "core/thread_pool.h"
#include "support.h"

namespace randlearn::test {
namespace {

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
