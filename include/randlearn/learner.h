#pragma once

#include <memory>
#include <string>

#include "randlearn/fit.h"

namespace randlearn {

/// Learns from rows that come in chunks, in bounded memory. The `method` is "elm", "ensemble" or
/// "esn"; docs/scaling.md has the rules. Use one from one thread at a time.
class Learner {
 public:
  explicit Learner(const Options& options = {});
  Learner(Learner&& other) noexcept;
  Learner& operator=(Learner&& other) noexcept;
  ~Learner();

  /// Takes in more rows, without solving. If it throws, it has taken none of them.
  ///
  /// Every level of a column of classes is a class, with rows or without. For a reservoir, a table
  /// without groups goes on with the last sequence, and one with groups has new ones.
  void partial_fit(const Dataset& chunk, const Monitor& monitor = {});

  /// All that it was given.
  [[nodiscard]] Index rows() const;

  /// Solves for the rows so far.
  [[nodiscard]] Model model(const Monitor& monitor = {});

  /// A model file that also has what `load` needs to go on, a sample of the rows among it.
  void save(const std::string& path);

  /// Of the options, it reads `n_jobs`, `device` and `cache_mb`.
  static Learner load(const std::string& path, const Options& machine = {});

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace randlearn
