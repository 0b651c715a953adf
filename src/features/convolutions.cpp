#include "features/convolutions.h"

#include <cmath>
#include <numeric>

#include "core/tensor_checks.h"
#include "data/cases.h"

namespace randlearn {
namespace {

using cpu::Bank;

constexpr Index kHalfTaps = cpu::kTaps / 2;

// The columns of a part in a file.
enum PartField : Index {
  kStretched,
  kDifferenced,
  kDilation,
  kPadded,
  kPooling,
  kChannels,
};
constexpr Index kKernelTaps = kChannels + Signal::kMostChannels;
constexpr Index kKernelBiases = kKernelTaps + 3 * Bank::kKernels;
constexpr Index kPartFields = kKernelBiases + Bank::kKernels * Bank::kBiases;

// Lines of a series share the zeros between them.
Index margin_of(const ConvolutionShape& shape) {
  return round_up(kHalfTaps * shape.reach + cpu::kStepLanes, cpu::kStepLanes);
}

Index line_of(const ConvolutionShape& shape) {
  return margin_of(shape) + round_up(shape.steps, cpu::kStepLanes);
}

void write_changes(const float* values, Index count, float* changes) {
  for (Index t = 0; t + 1 < count; ++t) changes[t] = values[t + 1] - values[t];
}

Convolutions::Part read_part(std::span<const double> row, const Encoder& encoder, Index usual) {
  const Index channels = std::ssize(encoder.columns);
  Signal signal{position_below(row[kStretched], usual > 0 ? 2 : 1) == 1,
                position_below(row[kDifferenced], 2) == 1,
                1 + position_below(row[kDilation] - 1, encoder.columns[0].steps),
                position_below(row[kPadded], 2) == 1,
                {}};
  for (const double value : row.subspan(kChannels, Signal::kMostChannels)) {
    const Index channel = position_below(std::abs(value), channels + 1);
    if (channel > 0) signal.channels.push_back(value < 0 ? -channel : channel);
  }
  require_agreement(!signal.channels.empty(), "a bank and its channels");
  Bank bank{static_cast<Bank::Pooling>(position_below(row[kPooling], 3))};
  const double* taps = &row[kKernelTaps];
  const double* biases = &row[kKernelBiases];
  for (Index k = 0; k < Bank::kKernels; ++k) {
    for (std::uint8_t& tap : bank.taps[k]) tap = position_below(*taps++, cpu::kTaps);
    for (float& bias : bank.biases[k])
      bias = static_cast<float>(std::clamp(*biases++, -1e30, 1e30));
  }
  return {std::move(signal), bank};
}

}  // namespace

// Four lines for each channel, one for a sum of channels, and a spare one.
Index CaseSignals::scratch_size(const ConvolutionShape& shape) {
  return (4 * shape.channels + 2) * line_of(shape) + margin_of(shape);
}

float* CaseSignals::line(Index number) const {
  return scratch_ + margin_of(shape_) + number * line_of(shape_);
}

CaseSignals::CaseSignals(const ConvolutionShape& shape, const float* encoded,
                         std::span<float> scratch)
    : shape_(shape), scratch_(scratch.data()) {
  const Index channels = shape.channels;
  std::fill_n(scratch_, scratch_size(shape), 0.0F);
  for (Index c = 0; c < channels; ++c) {
    const double steps = double{encoded[c * (shape.steps + 1)]} * static_cast<double>(shape.steps);
    length_ = std::clamp(std::lround(steps), length_, shape.steps);
  }
  for (Index c = 0; c < channels; ++c) {
    std::copy_n(encoded + c * (shape.steps + 1) + 1, length_, line(c));
    write_changes(line(c), length_, line(channels + c));
    if (shape.usual == 0) continue;
    float* stretched = line(2 * channels + c);
    resample<float>({line(c), line(c) + length_}, {stretched, stretched + shape.usual});
    write_changes(stretched, shape.usual, line(3 * channels + c));
  }
}

cpu::Stride CaseSignals::stride_of(const Signal& signal) {
  const Index first = shape_.channels * (2 * Index{signal.stretched} + Index{signal.differenced});
  const Index length =
      std::max<Index>(1, (signal.stretched ? shape_.usual : length_) - Index{signal.differenced});
  float* values = line(first + std::abs(signal.channels[0]) - 1);
  if (signal.channels.size() > 1 || signal.channels[0] < 0) {
    values = line(4 * shape_.channels);
    std::fill_n(values, std::max(length_, shape_.usual), 0.0F);
    for (const Index channel : signal.channels)
      add_multiple(channel < 0 ? -1.0F : 1.0F, line(first + std::abs(channel) - 1), values, length);
  }
  const Index half = kHalfTaps * signal.dilation;
  if (signal.padded || 2 * half >= length) return {values - half, signal.dilation, length};
  return {values, signal.dilation, length - 2 * half};
}

void CaseSignals::write_levels(float* out) const {
  const auto count = static_cast<float>(length_);
  for (Index c = 0; c < shape_.channels; ++c) {
    const float mean = std::accumulate(line(c), line(c) + length_, 0.0F) / count;
    float squares = 0;
    for (const float value : std::span(line(c), length_))
      squares += (value - mean) * (value - mean);
    *out++ = mean;
    *out++ = std::sqrt(squares / count);
  }
  *out = std::log(count);
}

Convolutions::Convolutions(ConvolutionShape shape, std::vector<Part> parts,
                           std::vector<float> scales)
    : shape_(shape),
      parts_(std::move(parts)),
      scales_(std::move(scales)),
      unscaled_(levels(shape.channels)) {
  for (const Part& part : parts_) unscaled_ += part.bank.width();
  require_agreement(width() <= unscaled_, "the banks and their features");
}

Index Convolutions::scratch_size() const { return unscaled_ + CaseSignals::scratch_size(shape_); }

Index Convolutions::weighing_size(Index /*outputs*/) const { return width() + scratch_size(); }

void Convolutions::apply(In<float> x, View<float> out, std::span<float> scratch) const {
  for (Index i = 0; i < x.rows; ++i) {
    CaseSignals signals(shape_, x.row(i), scratch.subspan(unscaled_));
    signals.write_levels(scratch.data());
    float* next = &scratch[levels(shape_.channels)];
    cpu::Stride stride{};
    for (const Part& part : parts_) {
      if (&part == parts_.data() || part.signal != (&part)[-1].signal) {
        stride = signals.stride_of(part.signal);
        cpu::sum_taps(stride, signals.spare());
      }
      cpu::pool_bank(part.bank, stride, signals.spare(), next);
      next += part.bank.width();
    }
    std::transform(scales_.begin(), scales_.end(), scratch.begin(), out.row(i), std::multiplies());
  }
}

// One case at a time, whose features then stay in the cache.
void Convolutions::weigh(In<float> x, In<float> weights, View<double> out,
                         std::span<float> scratch) const {
  for (Index i = 0; i < x.rows; ++i) {
    apply(x.row_range(i, 1), {scratch.data(), 1, width(), width()}, scratch.subspan(width()));
    for (Index k = 0; k < out.cols; ++k)
      out(i, k) = cpu::weigh_features(scratch.first(width()), weights.row(k));
  }
}

void Convolutions::write(Safetensors& file, const std::string& prefix) const {
  Matrix& rows = file.tensors[prefix + "banks"] = Matrix(std::ssize(parts_), kPartFields);
  for (Index i = 0; i < rows.rows(); ++i) {
    const auto& [signal, bank] = parts_[i];
    set_row(rows, i, signal.stretched, signal.differenced, signal.dilation, signal.padded,
            static_cast<int>(bank.pooling));
    std::ranges::copy(signal.channels, &rows(i, kChannels));
    for (Index k = 0; k < Bank::kKernels; ++k) {
      std::ranges::copy(bank.taps[k], &rows(i, kKernelTaps + 3 * k));
      std::ranges::copy(bank.biases[k], &rows(i, kKernelBiases + Bank::kBiases * k));
    }
  }
  file.tensors[prefix + "scales"] = matrix_of(view_of(scales_));
  (file.tensors[prefix + "usual_length"] = Matrix(1, 1))(0, 0) = static_cast<double>(shape_.usual);
}

MapPtr read_convolutions(const MapSource& source) {
  const Encoder& encoder = source.encoder;
  require_agreement(encoder.takes_series(), "the convolutions and the inputs");
  const Index steps = encoder.columns[0].steps;
  ConvolutionShape shape{
      std::ssize(encoder.columns), steps,
      position_below(source.file.values(source.prefix + "usual_length").at(0), steps + 1), 1};
  const Matrix& rows = tensor_of(source.file.tensors, source.prefix + "banks", kPartFields);
  std::vector<Convolutions::Part> parts;
  for (Index i = 0; i < rows.rows(); ++i) {
    parts.push_back(read_part(rows.row(i), encoder, shape.usual));
    shape.reach = std::max(shape.reach, parts.back().signal.dilation);
  }
  std::vector<float> scales;
  for (const double scale : source.file.values(source.prefix + "scales"))
    scales.push_back(static_cast<float>(std::clamp(scale, 0.0, 1e30)));
  return std::make_shared<const Convolutions>(shape, std::move(parts), std::move(scales));
}

}  // namespace randlearn
