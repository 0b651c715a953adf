#include "random/sketch.h"

#include <bit>
#include <cmath>
#include <numbers>
#include <numeric>

#include "random/stream.h"

namespace randlearn {
namespace {

// Achlioptas' entries are zero two times in three, which is too few zeros to be worth skipping.
void draw_dense(ThreadPool& pool, Sketch& sketch, bool gaussian, std::uint64_t seed) {
  sketch.dense = Matrix(sketch.outputs, sketch.inputs);
  const double scale = 1 / std::sqrt(sketch.outputs);
  const std::array<double, 6> faces = {std::numbers::sqrt3, -std::numbers::sqrt3};
  pool.run(sketch.outputs, [&](Index row, int /*worker*/) {
    Stream stream(seed, Purpose::sketch, row);
    for (double& value : sketch.dense.row(row))
      value = scale * (gaussian ? stream.normal() : faces[stream.below(6)]);
  });
}

// Each input goes to eight different outputs, with random signs.
void draw_sparse_sign(Sketch& sketch, std::uint64_t seed) {
  const Index copies = std::min<Index>(8, sketch.outputs);
  const double scale = 1 / std::sqrt(copies);
  for (std::int32_t input = 0; input < sketch.inputs; ++input) {
    Stream stream(seed, Purpose::sketch, input);
    for (Index placed = 0; placed < copies;) {
      auto& row = sketch.sparse[stream.below(sketch.outputs)];
      if (!row.empty() && row.back().input == input) continue;
      row.push_back({input, scale * stream.sign()});
      ++placed;
    }
  }
}

void draw_signs(Sketch& sketch, std::uint64_t seed) {
  sketch.padded = static_cast<Index>(std::bit_ceil(static_cast<std::uint64_t>(sketch.inputs)));
  sketch.signs.resize(sketch.inputs);
  Stream stream(seed, Purpose::sketch_signs, 0);
  for (double& sign : sketch.signs) sign = stream.sign();
}

void draw_subsample(Sketch& sketch, std::uint64_t seed) {
  std::vector<std::int32_t> coordinates(sketch.padded);
  std::iota(coordinates.begin(), coordinates.end(), 0);
  Stream(seed, Purpose::sketch, 0).shuffle_front(coordinates, sketch.outputs);
  for (Index row = 0; row < sketch.outputs; ++row) {
    sketch.sparse[row] = {{coordinates[row], 1 / std::sqrt(sketch.outputs)}};
  }
}

// Independent entries, of which a row has `entries` on average. The gaps between them are drawn, so
// the cost is that of the entries.
void draw_scattered(Sketch& sketch, double entries, double (Stream::*value)(), double scale,
                    std::uint64_t seed) {
  const auto padded = static_cast<double>(sketch.padded);
  const double log_of_miss = std::log1p(-entries / padded);
  for (Index row = 0; row < sketch.outputs; ++row) {
    Stream stream(seed, Purpose::sketch, row);
    const auto gap = [&] { return std::floor(std::log(stream.uniform()) / log_of_miss); };
    for (Index input = 0;; ++input) {
      input += static_cast<Index>(std::min(gap(), padded));
      if (input >= sketch.padded) break;
      sketch.sparse[row].push_back({static_cast<std::int32_t>(input), scale * (stream.*value)()});
    }
  }
}

// Li, Hastie and Church's density of 1 / √inputs.
void draw_very_sparse(Sketch& sketch, std::uint64_t seed) {
  const double root = std::sqrt(sketch.inputs);
  draw_scattered(sketch, root, &Stream::sign, std::sqrt(root / static_cast<double>(sketch.outputs)),
                 seed);
}

// A row has (ln points)² entries on average, but at least 16, so that none is empty.
void draw_sparse_gaussian(Sketch& sketch, Index points, std::uint64_t seed) {
  const double entries =
      std::min(static_cast<double>(sketch.padded), std::max(16.0, std::pow(std::log(points), 2)));
  draw_scattered(sketch, entries, &Stream::normal,
                 1 / std::sqrt(entries * static_cast<double>(sketch.outputs)), seed);
}

}  // namespace

SketchKind sketch_kind(std::string_view name) {
  if (name == "achlioptas") return SketchKind::achlioptas;
  if (name == "very-sparse") return SketchKind::very_sparse;
  if (name == "fjlt") return SketchKind::fjlt;
  if (name == "srht") return SketchKind::srht;
  return name == "sparse-sign" ? SketchKind::sparse_sign : SketchKind::gaussian;
}

Sketch draw_sketch(ThreadPool& pool, SketchKind kind, Index inputs, Index outputs, Index points,
                   std::uint64_t seed) {
  Sketch sketch{.inputs = inputs, .outputs = outputs, .padded = inputs};
  if (kind != SketchKind::gaussian && kind != SketchKind::achlioptas) sketch.sparse.resize(outputs);
  switch (kind) {
    case SketchKind::gaussian:
    case SketchKind::achlioptas:
      draw_dense(pool, sketch, kind == SketchKind::gaussian, seed);
      break;
    case SketchKind::very_sparse:
      draw_very_sparse(sketch, seed);
      break;
    case SketchKind::sparse_sign:
      draw_sparse_sign(sketch, seed);
      break;
    case SketchKind::srht:
      draw_signs(sketch, seed);
      draw_subsample(sketch, seed);
      break;
    case SketchKind::fjlt:
      draw_signs(sketch, seed);
      draw_sparse_gaussian(sketch, points, seed);
      break;
  }
  return sketch;
}

}  // namespace randlearn
