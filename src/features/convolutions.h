#pragma once

#include "backend/cpu/convolution_kernel.h"
#include "features/feature_map.h"

namespace randlearn {

/// The series that a bank sees.
struct Signal {
  static constexpr Index kMostChannels = 9;

  bool stretched = false;    ///< To the usual length.
  bool differenced = false;  ///< Whether it is the changes from step to step.
  Index dilation = 1;
  bool padded = true;  ///< With zeros. If not, the kernels lie within it, wherever they fit at all.
  /// It is the sum of these. They count from 1, and one that is taken off is negative.
  std::vector<Index> channels = {1};

  bool operator==(const Signal&) const = default;
};

struct ConvolutionShape {
  Index channels;
  Index steps;  ///< That the encoder has room for.
  Index usual;  ///< The length to which a case is stretched, or 0 if none is.
  Index reach;  ///< The largest dilation.
};

/// One encoded case, as the kernels take it.
class CaseSignals {
 public:
  static Index scratch_size(const ConvolutionShape& shape);

  /// It keeps to the `scratch`.
  CaseSignals(const ConvolutionShape& shape, const float* encoded, std::span<float> scratch);

  /// It lasts until the next call.
  cpu::Stride stride_of(const Signal& signal);

  /// For each channel its mean and its deviation, and then the logarithm of the length.
  void write_levels(float* out) const;

  /// Room for a value at each position.
  [[nodiscard]] float* spare() const { return line(4 * shape_.channels + 1); }

 private:
  [[nodiscard]] float* line(Index number) const;

  const ConvolutionShape& shape_;
  float* scratch_;
  Index length_ = 1;
};

/// Pools the outputs of random convolutions over a case's steps. docs/methods.md has more.
class Convolutions final : public RowMap {
 public:
  struct Part {
    Signal signal;
    cpu::Bank bank;
  };

  /// The features are the levels and then those of the parts, as far as there are `scales`.
  Convolutions(ConvolutionShape shape, std::vector<Part> parts, std::vector<float> scales);

  static Index levels(Index channels) { return 2 * channels + 1; }

  [[nodiscard]] std::string_view kind() const override { return "convolutions"; }
  [[nodiscard]] Index width() const override { return std::ssize(scales_); }
  [[nodiscard]] Index rows_in_task() const override { return 4; }
  [[nodiscard]] Index scratch_size() const override;
  [[nodiscard]] Index weighing_size(Index outputs) const override;
  void apply(In<float> x, View<float> out, std::span<float> scratch) const override;
  void weigh(In<float> x, In<float> weights, View<double> out,
             std::span<float> scratch) const override;
  void write(Safetensors& file, const std::string& prefix) const override;

 private:
  ConvolutionShape shape_;
  std::vector<Part> parts_;
  std::vector<float> scales_;
  Index unscaled_;  // the features of the levels and of all parts
};

MapPtr read_convolutions(const MapSource& source);

}  // namespace randlearn
