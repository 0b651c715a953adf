#include <algorithm>
#include <set>

#include "core/fail.h"
#include "core/text.h"
#include "fit/files/settings.h"
#include "fit/method.h"
#include "randlearn/tradeoff.h"

namespace randlearn {
namespace {

void add_sketches(std::vector<Contestant>& all, const Lineup& lineup, Index widest) {
  const bool has_elm = std::ranges::count(all, std::string("elm"), &Contestant::series) > 0;
  if (!lineup.sketch_sizes && !has_elm && lineup.sketches.empty()) return;
  const std::vector<Index> sizes = lineup.sketch_sizes.value_or(std::vector<Index>{50, 200});
  for (const std::string& kind : lineup.sketches.empty() ? Methods{"gaussian"} : lineup.sketches) {
    for (const Index size : std::set(sizes.begin(), sizes.end())) {
      if (lineup.sketch_sizes && size >= widest) {
        fail<UsageError>(
            "`sketch_sizes` has {}, but the widest layer has only {} neurons; lower it, or raise "
            "`neurons`",
            size, widest);
      }
      all.push_back({fmt::format("elm, {} sketch of {}", kind, size),
                     {{"method", "elm"}, {"sketch", kind}, {"sketch_size", size}}});
    }
  }
}

void share_options(std::vector<Contestant>& all, const Options& shared) {
  for (const KnownOption& spec : option_table()) {
    if (!shared.is_set(spec.name)) continue;
    if (std::holds_alternative<Matrix>(shared[spec.name])) {
      fail<UsageError>("`{}` cannot be an array in a sweep over the number of neurons", spec.name);
    }
    bool read = false;
    for (Contestant& series : all) {
      if (!spec.applies_to(method_kind(series.options).name)) continue;
      read = true;
      if (!series.options.is_set(spec.name)) series.options.set(spec.name, shared[spec.name]);
    }
    if (!read)
      fail<UsageError>("`{}` applies only to {}, which the sweep lacks", spec.name,
                       one_of(spec.methods));
  }
}

}  // namespace

std::vector<Contestant> list_contestants(const Lineup& lineup) {
  const std::set sizes(lineup.neurons.begin(), lineup.neurons.end());
  if (sizes.empty()) fail<UsageError>("`neurons` needs a number");
  const bool usual = lineup.methods.empty() && lineup.variants.empty();
  std::vector<Contestant> all;
  for (const std::string& method : usual ? sized_methods() : lineup.methods)
    all.push_back({method, {{"method", files::word_of("`methods`", method, sized_methods())}}});
  for (const Contestant& variant : lineup.variants) {
    files::word_of("`method`", method_kind(variant.options).name, sized_methods());
    all.push_back(variant);
  }
  add_sketches(all, lineup, *sizes.rbegin());
  share_options(all, lineup.shared);

  std::vector<Contestant> contestants;
  for (const Contestant& series : all) {
    if (std::ranges::count(all, series.series, &Contestant::series) > 1)
      fail<UsageError>("the sweep has {} twice", quote(series.series));
    configure(series.options);  // which refuses an idle option
    const auto* sketch_size = std::get_if<Index>(&series.options["sketch_size"]);
    for (const Index size : sizes) {
      if (sketch_size != nullptr && *sketch_size >= size) continue;  // nothing to compress
      contestants.push_back(series);
      contestants.back().options.set("n_neurons", size);
    }
  }
  if (contestants.empty()) fail<UsageError>("no layer is wider than its sketch; raise `neurons`");
  return contestants;
}

}  // namespace randlearn
