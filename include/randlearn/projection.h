#pragma once

#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "randlearn/options.h"
#include "randlearn/progress.h"
#include "randlearn/rows.h"

namespace randlearn {

/// The relative change in the squared distances between rows: of all pairs, or of those among a
/// sample of 200 rows.
struct Distortion {
  Index pairs = 0;
  double largest = 0;
  double rms = 0;
};

struct ProjectionInfo {
  Index inputs = 0;
  Index outputs = 0;
  std::vector<std::string> names;  ///< Of the inputs. Empty if they have none.
  Index rows = 0;                  ///< Of the fit.
  Distortion distortion;           ///< On the rows of the fit.
  std::vector<std::string> warnings;
  Options options;
};

struct ProjectionState;

/// A linear map to fewer dimensions. It is immutable: copies are cheap, and any number of threads
/// may use one.
class Projection {
 public:
  explicit Projection(std::shared_ptr<const ProjectionState> state) : state_(std::move(state)) {}

  /// The `method`, by default "gaussian", is a kind of random map, or "svd" for the leading right
  /// singular vectors. `n_components`, `epsilon` or `tolerance` sets the size.
  static Projection fit(const Rows& rows, const Options& options = {},
                        std::vector<std::string> names = {}, const Monitor& monitor = {});

  /// As for a `Model`.
  static Projection load(const std::string& path);
  void save(const std::string& path) const;
  static Projection from_bytes(std::string_view bytes);
  [[nodiscard]] std::string to_bytes() const;

  [[nodiscard]] const ProjectionInfo& info() const;

  /// rows × outputs. Of the options, it reads only `n_jobs`.
  [[nodiscard]] Matrix transform(const Rows& rows, const Options& options = {},
                                 const Monitor& monitor = {}) const;

  /// The same into the caller's memory, which has the precision of the rows.
  void transform(const Rows& rows, std::variant<std::span<float>, std::span<double>> out,
                 const Options& options = {}, const Monitor& monitor = {}) const;

  [[nodiscard]] Distortion distortion(const Rows& rows) const;

 private:
  std::shared_ptr<const ProjectionState> state_;
};

}  // namespace randlearn
