#pragma once

#include "features/bins.h"

namespace randlearn {

/// A tree of hard boxes, as the cuts that grow it.
using Stage = std::vector<Cut>;

/// Has a feature for each leaf of each stage, which is 1 for the rows in it. Only `apply` ever
/// stores them, so a stage costs little more than one neuron.
class Stages final : public RowMap {
 public:
  Stages(Binning binning, std::vector<Stage> stages);

  /// The same with only the variables and edges that some cut uses.
  static std::shared_ptr<const Stages> compact(const Binning& binning, std::vector<Stage> stages);

  [[nodiscard]] std::string_view kind() const override { return "stages"; }
  [[nodiscard]] Index width() const override { return firsts_.back(); }
  [[nodiscard]] Index neurons() const override { return std::ssize(stages_); }
  [[nodiscard]] Index rows_in_task() const override { return Binning::kTile; }
  [[nodiscard]] Index scratch_size() const override;
  [[nodiscard]] Index weighing_size(Index outputs) const override;
  void apply(In<float> x, View<float> out, std::span<float> scratch) const override;
  void weigh(In<float> x, In<float> weights, View<double> out,
             std::span<float> scratch) const override;
  void write(Safetensors& file, const std::string& prefix) const override;

  [[nodiscard]] const Binning& binning() const { return binning_; }
  [[nodiscard]] const Stage& stage(Index number) const { return stages_[number]; }
  [[nodiscard]] Index first_leaf(Index number) const { return firsts_[number]; }

 private:
  // A cut as a lone row meets it.
  struct Node {
    std::uint16_t variable = 0;
    std::uint8_t bin = 0;
    // Below and above: another cut of the stage, or `Cut::kMostLeaves` plus a leaf.
    std::array<std::uint8_t, 2> next = {};
  };

  template <class Visit>
  void for_stages(In<float> x, std::span<float> scratch, const Visit& visit) const;
  void weigh_row(In<float> x, In<float> weights, double* out, std::span<float> scratch) const;

  Binning binning_;
  std::vector<Stage> stages_;
  std::vector<Index> firsts_;  // of each stage's features, and then their count
  std::vector<Node> nodes_;    // those of a stage start at its first feature
};

MapPtr read_stages(const MapSource& source);

}  // namespace randlearn
