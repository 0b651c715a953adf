#include "random/sketch.h"

#include <bit>
#include <cmath>
#include <numeric>

#include "random/stream.h"

namespace randlearn {
namespace {

void draw_gaussian(ThreadPool& pool, Sketch& sketch, std::uint64_t seed) {
  sketch.dense = Matrix(sketch.outputs, sketch.inputs);
  const double scale = 1 / std::sqrt(sketch.outputs);
  pool.run(sketch.outputs, [&](Index row, int /*worker*/) {
    Stream stream(seed, Purpose::sketch, row);
    for (double& value : sketch.dense.row(row)) value = scale * stream.normal();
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

// A row has (ln points)² entries on average, but at least 16, so that none is empty.
void draw_sparse_gaussian(Sketch& sketch, Index points, std::uint64_t seed) {
  const auto padded = static_cast<double>(sketch.padded);
  const double entries = std::min(padded, std::max(16.0, std::pow(std::log(points), 2)));
  const double scale = 1 / std::sqrt(entries * static_cast<double>(sketch.outputs));
  for (Index row = 0; row < sketch.outputs; ++row) {
    Stream stream(seed, Purpose::sketch, row);
    for (std::int32_t input = 0; input < sketch.padded; ++input) {
      if (stream.uniform() * padded < entries) {
        sketch.sparse[row].push_back({input, scale * stream.normal()});
      }
    }
  }
}

}  // namespace

SketchKind sketch_kind(std::string_view name) {
  if (name == "fjlt") return SketchKind::fjlt;
  if (name == "srht") return SketchKind::srht;
  return name == "sparse-sign" ? SketchKind::sparse_sign : SketchKind::gaussian;
}

Sketch draw_sketch(ThreadPool& pool, SketchKind kind, Index inputs, Index outputs, Index points,
                   std::uint64_t seed) {
  Sketch sketch;
  sketch.inputs = sketch.padded = inputs;
  sketch.outputs = outputs;
  if (kind != SketchKind::gaussian) sketch.sparse.resize(outputs);
  switch (kind) {
    case SketchKind::gaussian:
      draw_gaussian(pool, sketch, seed);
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
