#pragma once

#include <deque>
#include <functional>
#include <memory>

#include "core/option_reader.h"

namespace randlearn {

/// A method whose options have become typed fields. It is immutable.
class Configured : public std::enable_shared_from_this<Configured> {
 public:
  explicit Configured(OptionReader& read);
  virtual ~Configured() = default;

  Options given;  ///< For the model file and the machine. The work reads the fields instead.
  std::uint64_t seed;
};

/// A layer is a model without a readout.
enum class Product { model, layer, projection, forecaster };

/// One value of the option `method`.
struct MethodKind {
  std::string name;
  std::function<std::shared_ptr<const Configured>(OptionReader&)> make;
  /// Where they differ from those of the options' declarations.
  std::vector<std::pair<std::string_view, OptionValue>> defaults = {};
  /// Options of the parts that it shares with other methods, which it leaves at their defaults.
  std::vector<std::string_view> without = {};
  Product product = Product::model;

  [[nodiscard]] const OptionValue& default_of(const OptionSpec& spec) const;
};

/// The `make` of a class that is constructed from the reader and these arguments.
template <class Class, class... Arguments>
auto maker(Arguments... arguments) {
  return [=](OptionReader& read) { return std::make_shared<const Class>(read, arguments...); };
}

/// The list in methods/list.cpp.
std::vector<MethodKind> builtin_methods();

/// One more. No other thread may be inside the library.
void add_method(MethodKind kind);

const std::deque<MethodKind>& method_kinds();
const MethodKind& method_kind(const Options& options);

using Methods = std::vector<std::string>;

Methods methods_making(Product product);

/// An option, with the methods that declare it.
struct KnownOption : OptionSpec {
  Methods methods = {};

  [[nodiscard]] bool applies_to(std::string_view method) const {
    return std::find(methods.begin(), methods.end(), method) != methods.end();
  }
};

const std::deque<KnownOption>& option_table();

/// Refuses an option that was changed although the `method` does not read it.
std::shared_ptr<const Configured> configure(const Options& options);

/// `changes`, and of the other options those that the `method` then takes.
Options changed(const Options& options, const Options& changes);

/// `options`, with those of `machine` that a saved model does not keep.
Options with_machine(Options options, const Options& machine);

/// Those that a saved model keeps, with their defaults filled in.
Options saved_options(const Options& options);

}  // namespace randlearn
