#include "methods/members.h"

#include <cmath>

#include "core/fail.h"
#include "core/option_access.h"
#include "core/text.h"
#include "features/draw_layer.h"
#include "random/stream.h"

namespace randlearn {
namespace {

// From 0 to 1, starting at 0. With an irrational step, any run of members is spread evenly.
double spread(Index index, double step) {
  return std::fmod(static_cast<double>(index) * step, 1.0);
}

bool has_plastic_neurons(std::string_view activation) {
  const std::vector<MixturePart> parts = parse_mixture(activation);
  return std::any_of(parts.begin(), parts.end(),
                     [](const MixturePart& part) { return is_plastic(part.activation); });
}

}  // namespace

std::vector<Options> plan_members(const Options& ensemble) {
  if (std::holds_alternative<Matrix>(ensemble["weights"])) {
    fail<UsageError>("an ensemble draws its own neurons, so `weights` cannot be an array");
  }
  const std::string_view activations = word_option(ensemble, "activation");
  const bool any_plastic = has_plastic_neurons(activations);
  const std::vector<std::string_view> kinds = split(activations, ",");
  const Index widest = integer_option(ensemble, "n_neurons").value();
  const std::optional<Index> sketch_size = integer_option(ensemble, "sketch_size");

  std::vector<Options> members(integer_option(ensemble, "n_members").value(), ensemble);
  for (Index i = 0; i < std::ssize(members); ++i) {
    Options& member = members[i];
    const std::string_view kind = kinds[i % kinds.size()];
    const Index round = i / std::ssize(kinds);
    const auto neurons = static_cast<Index>(
        std::ceil(static_cast<double>(widest) * (1 - 0.75 * spread(i, 0.618034))));
    const double sharpness = std::pow(2, 3 * std::fmod(spread(round, 0.414214) + 1.0 / 3, 1.0) - 1);
    member.set("method", "elm")
        .set("loo_rows", "all")
        .set("activation", std::string(kind))
        .set("n_neurons", neurons);
    member.set("weight_scale",
               std::clamp(real_option(ensemble, "weight_scale").value() * sharpness, 1e-6, 1e6));
    member.set("random_state", Index{Stream(seed_option(ensemble), Purpose::members, i).bits()});
    // What suits no member at all is left for the first to refuse.
    if (any_plastic && !has_plastic_neurons(kind)) member.set("plasticity", "none");
    if (sketch_size > neurons && sketch_size <= widest) member.set("sketch_size", neurons);
  }
  return members;
}

}  // namespace randlearn
