#include "features/reservoir/sweep.h"

#include <cmath>
#include <utility>

#include "random/stream.h"

namespace randlearn {
namespace {

constexpr Index kWideCost = 3;  // in steps of a narrow engine

}  // namespace

std::vector<Piece> whole_sequences(const std::vector<Index>& starts) {
  std::vector<Piece> pieces;
  for (Index i = 0; i + 1 < std::ssize(starts); ++i)
    pieces.push_back({starts[i], starts[i], starts[i + 1], i});
  return pieces;
}

Index rows_of(const std::vector<Piece>& pieces) {
  Index rows = 0;
  for (const Piece& piece : pieces) rows += piece.end - piece.first;
  return rows;
}

struct Sweep::Part : Piece {
  // Where it meets the part before and the part after: the states there, as it sees them.
  std::vector<double> entry = {};
  std::vector<double> exit = {};
};

// One thread's engine, as a stream of rows.
class Sweep::Runner {
 public:
  void add(Part& part) {
    queue_.push_back(&part);
    rows_left += part.end - part.first;
    steps += part.end - part.begin;
  }

  void start(const Reservoir& reservoir, Index first_seat) {
    const Index longest = queue_.front()->end - queue_.front()->begin;
    engine_ = reservoir.start(steps >= kWideCost * longest);
    drives_ = Array<double>::zeros(engine_->lanes(), reservoir.drives());
    for (Index lane = 0; lane < engine_->lanes(); ++lane) {
      lanes_.push_back({.step = {nullptr, 0, engine_.get(), lane, first_seat + lane,
                                 drives_.row(lane), nullptr}});
    }
    cursor_ = lanes_.size();
  }

  const Step& next(const Feed& feed) {
    for (;; ++cursor_) {
      if (cursor_ == lanes_.size()) advance(feed);
      const Lane& lane = lanes_[cursor_];
      if (lane.part != nullptr && lane.step.row >= lane.part->first) break;
    }
    return lanes_[cursor_++].step;
  }

  Index rows_left = 0;
  Index steps = 0;
  std::optional<Sink> sink;
  bool shows_outputs = true;

 private:
  struct Lane {
    Part* part = nullptr;
    Step step;
  };

  void move_on(Lane& lane) {
    if (lane.part != nullptr && ++lane.step.row < lane.part->end) return;
    lane.part = started_ < queue_.size() ? queue_[started_++] : nullptr;
    if (lane.part == nullptr) return;
    lane.step.piece = lane.part;
    lane.step.row = lane.part->begin;
    engine_->load(lane.step.lane, lane.part->state);
  }

  void advance(const Feed& feed) {
    bool wanted = false;
    std::array<Index, Engine::kMostLanes> rows{};
    rows.fill(-1);
    for (Lane& lane : lanes_) {
      move_on(lane);
      if (lane.part == nullptr) continue;
      feed(lane.step);
      if (lane.step.row < lane.part->first) continue;
      wanted = true;
      rows[lane.step.lane] = lane.step.row;
    }
    const In<double> outputs = engine_->advance(drives_, wanted && shows_outputs);
    if (wanted && sink) engine_->write(rows, *sink);
    for (Lane& lane : lanes_) {
      if (lane.part == nullptr) continue;
      Part& part = *lane.part;
      lane.step.outputs = outputs.row(lane.step.lane);
      if (lane.step.row + 1 == part.first && !part.entry.empty())
        engine_->store(lane.step.lane, part.entry.data());
      if (lane.step.row + 1 == part.end && !part.exit.empty())
        engine_->store(lane.step.lane, part.exit.data());
    }
    cursor_ = 0;
  }

  std::vector<Part*> queue_;
  std::size_t started_ = 0;
  std::unique_ptr<Engine> engine_;
  Array<double> drives_;
  std::vector<Lane> lanes_;
  std::size_t cursor_ = 0;
};

Sweep::Sweep(Context& context, const Reservoir& reservoir, const std::vector<Piece>& pieces,
             Feed feed, Index overlap)
    : context_(context), reservoir_(reservoir), feed_(std::move(feed)) {
  const Index rows = rows_of(pieces);
  const Index threads =
      std::clamp<Index>(rows * reservoir.state_size() / 20000, 1, context.threads());
  const Index seats = overlap > 0 ? threads * reservoir.start(true)->lanes() : 1;
  for (const Piece& piece : pieces) {
    const Index length = piece.end - piece.first;
    if (length <= 0) continue;
    const Index count = std::clamp<Index>((2 * length * seats + rows) / (2 * rows), 1, length);
    const bool pays = overlap > 0 && kWideCost * (length / count + overlap) < length;
    cut(piece, pays ? count : 1, overlap);
  }

  // The longest first, each to the thread with the least to do.
  std::vector<Part*> order;
  order.reserve(parts_.size());
  for (Part& part : parts_) order.push_back(&part);
  std::ranges::stable_sort(order, std::greater(),
                           [](const Part* part) { return part->end - part->begin; });
  runners_.resize(std::min(threads, std::ssize(parts_)));
  for (Part* part : order) std::ranges::min_element(runners_, {}, &Runner::steps)->add(*part);
  for (Index i = 0; i < std::ssize(runners_); ++i)
    runners_[i].start(reservoir, i * Engine::kMostLanes);
}

Sweep::~Sweep() = default;

void Sweep::cut(const Piece& piece, Index count, Index overlap) {
  const Index length = piece.end - piece.first;
  for (Index k = 0; k < count; ++k) {
    Part part{piece};
    part.first = piece.first + length * k / count;
    part.end = piece.first + length * (k + 1) / count;
    if (k > 0 && part.first - overlap > piece.begin) {
      part.begin = part.first - overlap;
      part.state = nullptr;
      part.fresh = false;
      part.entry.resize(reservoir_.state_size());
      parts_.back().exit.resize(reservoir_.state_size());
    }
    parts_.push_back(std::move(part));
  }
}

Index Sweep::seats() const { return std::ssize(runners_) * Engine::kMostLanes; }

Index Sweep::rows_left() const {
  Index rows = 0;
  for (const Runner& runner : runners_) rows += runner.rows_left;
  return rows;
}

void Sweep::write_to(const Sink& sink, bool still_wanted) {
  for (Runner& runner : runners_) {
    runner.sink = sink;
    runner.shows_outputs = still_wanted;
  }
}

void Sweep::take(Index count, const Visit& visit) {
  std::vector<Index> starts = {0};
  Index others = rows_left();
  for (Runner& runner : runners_) {
    const Index share = others > 0 ? (count - starts.back()) * runner.rows_left / others : 0;
    others -= runner.rows_left;
    runner.rows_left -= share;
    starts.push_back(starts.back() + share);
  }
  context_.pool().run(std::ssize(runners_), [&](Index i, int /*worker*/) {
    for (Index position = starts[i]; position < starts[i + 1]; ++position)
      visit(runners_[i].next(feed_), position);
  });
}

void Sweep::finish(std::string_view stage, const Visit& visit) {
  const Index rows = rows_left();
  const Index work = reservoir_.rounding() > 0 ? reservoir_.units() : 8 * reservoir_.state_size();
  const Index round = context_.threads() * (1 + (Index{1} << 24) / work);
  for (Index done = 0; done < rows; done += round) {
    context_.report(stage, static_cast<double>(done) / static_cast<double>(rows));
    take(std::min(round, rows - done),
         [&](const Step& step, Index position) { visit(step, done + position); });
  }
}

bool Sweep::agreed() const {
  const auto near = [&](double a, double b) { return std::abs(a - b) <= reservoir_.rounding(); };
  const Index size = reservoir_.memory_size();
  for (std::size_t i = 1; i < parts_.size(); ++i) {
    const std::vector<double>& entry = parts_[i].entry;
    if (!entry.empty() &&
        !std::equal(entry.data(), entry.data() + size, parts_[i - 1].exit.data(), near))
      return false;
  }
  return true;
}

Settling measure_settling(const Reservoir& reservoir, Index most_steps,
                          const std::function<void(Index, double*)>& drives) {
  constexpr double kMet = 1e-5;
  constexpr Index kRoughSteps = 50;
  if (reservoir.rounding() == 0) return {.washout = std::min(most_steps, kRoughSteps)};
  const std::array engines = {reservoir.start(false), reservoir.start(false)};
  std::vector<double> start(reservoir.units());
  Stream stream(0, Purpose::noise, 0);
  for (double& value : start) value = stream.uniform(-1, 1);
  engines[1]->load(0, start.data());
  const Array<double> row(1, reservoir.drives());
  for (Index step = 1; step <= most_steps; ++step) {
    drives(step - 1, row.data);
    const In<double> a = engines[0]->advance(row, true);
    const In<double> b = engines[1]->advance(row, true);
    if (!std::equal(a.data, a.data + a.cols, b.data,
                    [](double x, double y) { return std::abs(x - y) < kMet; }))
      continue;
    const double stretch = 1.3 * std::log(reservoir.rounding() / 8) / std::log(kMet);
    return {step,
            static_cast<Index>(stretch * static_cast<double>(step)) + 8,
            {a.data, a.data + a.cols}};
  }
  return {.washout = most_steps};
}

}  // namespace randlearn
