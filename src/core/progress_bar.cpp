#include "core/progress_bar.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <memory>
#include <string>
#include <utility>

#include "core/clock.h"

namespace randlearn {
namespace {

using Write = std::function<void(const std::string&)>;

// Spaces erase the last line, since a notebook knows no escape codes.
class Bar {
 public:
  explicit Bar(Write write) : write_(std::move(write)) {}
  Bar(const Bar&) = delete;
  Bar& operator=(const Bar&) = delete;
  ~Bar() {
    try {
      if (width_ > 0) write_("\r" + std::string(width_, ' ') + "\r");
    } catch (...) {  // NOLINT(bugprone-empty-catch): a bar that stays does no harm
    }
  }

  void update(std::string_view stage, double done) {
    const Clock::time_point now = Clock::now();
    if (stage != stage_ || done < last_done_) {
      stage_ = stage;
      stage_start_ = now;
      first_done_ = done;
    }
    last_done_ = done;
    if (now < next_) return;
    next_ = now + std::chrono::milliseconds(100);
    constexpr int kWidth = 20;
    const double share = std::clamp(done, 0.0, 1.0);
    const std::string line = fmt::format("{:<26} [{:<{}}] {:3.0f}% {:6.1f} s{}", stage,
                                         std::string(static_cast<std::size_t>(share * kWidth), '#'),
                                         kWidth, 100 * share, seconds_since(start_), time_left());
    width_ = std::max(width_, line.size());
    write_(fmt::format("\r{:<{}}", line, width_));
  }

 private:
  // Of the stage, at its pace so far.
  [[nodiscard]] std::string time_left() const {
    const double spent = seconds_since(stage_start_);
    if (spent < 0.5 || last_done_ <= first_done_) return {};
    const long left =
        std::lround(std::min(1e8, spent * (1 - last_done_) / (last_done_ - first_done_)));
    if (left < 100) return fmt::format(", {} s left", left);
    return left < 6000 ? fmt::format(", {} min left", (left + 30) / 60)
                       : fmt::format(", {:.1f} h left", static_cast<double>(left) / 3600);
  }

  Write write_;
  std::string stage_;
  Clock::time_point stage_start_;
  double first_done_ = 0;
  double last_done_ = 0;
  Clock::time_point start_ = Clock::now();
  Clock::time_point next_ = start_ + std::chrono::milliseconds(500);
  std::size_t width_ = 0;
};

}  // namespace

Monitor progress_bar() {
  return progress_bar([](const std::string& text) { std::fputs(text.c_str(), stderr); });
}

Monitor progress_bar(std::function<void(const std::string& text)> write) {
  return [bar = std::make_shared<Bar>(std::move(write))](std::string_view stage, double done) {
    bar->update(stage, done);
  };
}

}  // namespace randlearn
