#include "contestants.h"

#include "core/fail.h"
#include "core/option_access.h"
#include "core/text.h"
#include "output.h"
#include "values.h"

namespace randlearn::cli {
namespace {

constexpr std::string_view kAllMethods = "elm,op-elm,trop-elm,em-elm,eem-elm,elm-svm,ensemble";

void set_by_flag(Options& options, std::string_view flag, std::string_view value) {
  std::vector<std::string> flags;
  for (const OptionInfo& option : describe_options()) {
    if (option.name == "n_neurons") continue;
    flags.push_back(option.flag);
    if (option.flag != flag) continue;
    options.set(option.name, option.name == "method" ? word_of(flag, value, learning_methods())
                                                     : std::string(value));
    return;
  }
  fail<UsageError>("--variant cannot take {}; {}", quote(flag), suggest(flag, flags));
}

Contestant parse_variant(const std::string& text) {
  const std::size_t colon = text.find(": ");
  std::vector<std::string_view> words;
  if (colon != std::string::npos) words = split(std::string_view(text).substr(colon + 1), " ");
  std::erase(words, "");
  if (colon == 0 || words.empty() || words.size() % 2 != 0) {
    fail<UsageError>(
        "--variant takes a name and flags with values, such as \"plain: --alpha 0\", not {}",
        quote(text));
  }
  Contestant series{text.substr(0, colon), {{"method", "elm"}}};
  for (std::size_t i = 0; i < words.size(); i += 2)
    set_by_flag(series.options, words[i], words[i + 1]);
  return series;
}

void add_sketches(std::vector<Contestant>& all, const Sweep& sweep, Index widest) {
  const bool has_elm = std::any_of(all.begin(), all.end(),
                                   [](const Contestant& one) { return one.series == "elm"; });
  const bool given = !sweep.sketch_sizes.empty();
  if (!given && !has_elm && sweep.sketches.empty()) return;
  const std::string kinds = sweep.sketches.empty() ? "gaussian" : sweep.sketches;
  for (const std::string_view kind : split(kinds, ",")) {
    for (const Index size : counts_of("--sketch-sizes", given ? sweep.sketch_sizes : "50,200")) {
      if (given && size >= widest) {
        fail<UsageError>(
            "--sketch-sizes has {}, but the widest layer has only {} neurons; lower it, or raise "
            "--neurons",
            size, widest);
      }
      all.push_back({fmt::format("elm, {} sketch of {}", kind, size),
                     {{"method", "elm"}, {"sketch", std::string(kind)}, {"sketch_size", size}}});
    }
  }
}

void share_options(std::vector<Contestant>& all, const Options& shared) {
  for (const OptionSpec& spec : option_table()) {
    if (!shared.is_set(spec.name)) continue;
    if (std::holds_alternative<Matrix>(shared[spec.name])) {
      fail<UsageError>("`{}` cannot be an array in a sweep over the number of neurons", spec.name);
    }
    bool read = false;
    for (Contestant& series : all) {
      if (!spec.applies_to(word_option(series.options, "method"))) continue;
      read = true;
      if (!series.options.is_set(spec.name)) series.options.set(spec.name, shared[spec.name]);
    }
    if (!read)
      fail<UsageError>("`{}` applies only to {}, which the sweep lacks", spec.name,
                       one_of(spec.only_for));
  }
}

}  // namespace

std::string Contestant::flags() const {
  std::string text;
  for (const OptionSpec& spec : option_table()) {
    if (!options.is_set(spec.name)) continue;
    text += fmt::format("{}{} {}", text.empty() ? "" : " ", spec.flag,
                        shell_word(to_string(options[spec.name])));
  }
  return text;
}

std::vector<Contestant> list_contestants(const Sweep& sweep) {
  const std::vector<Index> sizes = counts_of("--neurons", sweep.neurons);
  if (sizes.empty()) fail<UsageError>("--neurons needs a number");
  std::vector<Contestant> all;
  if (!sweep.methods.empty() || sweep.variants.empty()) {
    for (const std::string_view method :
         split(sweep.methods.empty() ? kAllMethods : sweep.methods, ",")) {
      all.push_back(
          {std::string(method), {{"method", word_of("--methods", method, learning_methods())}}});
    }
  }
  for (const std::string& variant : sweep.variants) all.push_back(parse_variant(variant));
  add_sketches(all, sweep, sizes.back());
  share_options(all, sweep.shared);

  std::vector<Contestant> contestants;
  for (const Contestant& series : all) {
    const auto same_name = [&](const Contestant& other) { return other.series == series.series; };
    if (std::count_if(all.begin(), all.end(), same_name) > 1)
      fail<UsageError>("the sweep has {} twice", quote(series.series));
    refuse_idle_options(series.options);
    for (const Index size : sizes) {
      if (integer_option(series.options, "sketch_size") >= size) continue;  // nothing to compress
      contestants.push_back(series);
      contestants.back().options.set("n_neurons", size);
    }
  }
  if (contestants.empty()) fail<UsageError>("no layer is wider than its sketch; raise --neurons");
  return contestants;
}

}  // namespace randlearn::cli
