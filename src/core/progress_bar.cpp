#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <memory>
#include <string>

#include "randlearn/progress.h"

namespace randlearn {
namespace {

class Bar {
 public:
  Bar() = default;
  Bar(const Bar&) = delete;
  Bar& operator=(const Bar&) = delete;
  ~Bar() {
    if (drawn_) std::fputs("\r\033[K", stderr);
  }

  void update(std::string_view stage, double done) {
    const Clock::time_point now = Clock::now();
    if (now < next_) return;
    next_ = now + std::chrono::milliseconds(100);
    drawn_ = true;
    constexpr int kWidth = 24;
    const double share = std::clamp(done, 0.0, 1.0);
    const std::string line =
        fmt::format("\r{:<26} [{:<{}}] {:3.0f}% {:6.1f} s\033[K", stage,
                    std::string(static_cast<std::size_t>(share * kWidth), '#'), kWidth, 100 * share,
                    std::chrono::duration<double>(now - start_).count());
    std::fputs(line.c_str(), stderr);
  }

 private:
  using Clock = std::chrono::steady_clock;
  Clock::time_point start_ = Clock::now();
  Clock::time_point next_ = start_ + std::chrono::milliseconds(500);
  bool drawn_ = false;
};

}  // namespace

Monitor progress_bar() {
  return [bar = std::make_shared<Bar>()](std::string_view stage, double done) {
    bar->update(stage, done);
  };
}

}  // namespace randlearn
