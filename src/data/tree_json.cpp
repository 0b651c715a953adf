#include <nlohmann/json.hpp>
#include <sstream>

#include "core/text.h"
#include "data/forest.h"

namespace randlearn {
namespace {

using Json = nlohmann::json;

// Hears the events of nlohmann's parser, which keeps its own stack on the heap.
class TreeListener final : public Json::json_sax_t {
 public:
  TreeListener(std::string_view text, Forest& forest, bool many)
      : text_(text), stream_(std::string(text)), forest_(forest), many_(many) {}

  void parse() { Json::sax_parse(stream_, this); }

  bool null() override {
    return place() == Place::children || place() == Place::ignored ||
           refuse("null is neither a label nor a node");
  }
  bool boolean(bool value) override { return scalar(value ? "true" : "false", std::nullopt); }
  bool number_integer(number_integer_t value) override {
    return scalar(std::to_string(value), value);
  }
  bool number_unsigned(number_unsigned_t value) override {
    return scalar(std::to_string(value), value);
  }
  bool number_float(number_float_t value, const string_t& text) override {
    return scalar(text, value);
  }
  bool string(string_t& text) override { return scalar(text, std::nullopt); }
  bool binary(binary_t& /*bytes*/) override { return false; }

  bool start_object(std::size_t /*size*/) override {
    // An array that starts with an object is a list of trees.
    if (many_ && frames_.size() == 1 && frames_[0].is_new) frames_[0] = {Place::node};
    const Place here = place();
    if (here != Place::node && here != Place::ignored) return refuse(expectation(here));
    if (here == Place::ignored && frames_.size() > 1 && !frames_.back().is_object &&
        frames_.end()[-2].is_object) {
      return refuse("a list of nodes must be called \"children\", not " +
                    quote(frames_.end()[-2].stray));
    }
    if (here == Place::node) forest_.open();
    frames_.push_back({Place::ignored, here == Place::node, false, here == Place::node});
    return true;
  }

  bool key(string_t& name) override {
    Frame& frame = frames_.back();
    if (!frame.is_object) return true;
    frame.next = Place::ignored;
    if (name == "label") frame.next = Place::label;
    if (name == "children") frame.next = Place::children;
    if (name == "target" &&
        std::count_if(frames_.begin(),
                      frames_.begin() + std::min<Index>(2, std::ssize(frames_) - 1),
                      [](const Frame& outer) { return outer.closes; }) == 0)
      frame.next = Place::target;
    if (frame.next == Place::ignored) frame.stray = name;
    frame.labelled = frame.labelled || frame.next == Place::label;
    return true;
  }

  bool end_object() override {
    const Frame& frame = frames_.back();
    if (!frame.stray.empty() && !frame.labelled)
      return refuse("this node has the key " + quote(frame.stray) + R"(, but no "label")");
    return end();
  }

  bool start_array(std::size_t /*size*/) override {
    const Place here = place();
    if (here == Place::target || here == Place::number) return refuse(expectation(here));
    if (here == Place::node) frames_.push_back({Place::label, true, true});
    if (here == Place::label) frames_.push_back({Place::number});
    if (here == Place::children) frames_.push_back({Place::node});
    if (here == Place::ignored) frames_.push_back({Place::ignored});
    return true;
  }

  bool end_array() override {
    if (frames_.back().is_new) return refuse("this array has no label");
    if (frames_.back().next != Place::number) return end();
    if (numbers_.empty()) return refuse("this label has no numbers");
    accept(forest_.set_label(std::exchange(numbers_, {})));
    return end();
  }

  bool parse_error(std::size_t position, const std::string& /*token*/,
                   const Json::exception& error) override {
    const std::string_view rest = text_.substr(std::min(position - 1, text_.size()));
    std::string cause =
        rest.empty() ? "it ends too soon"
                     : "it cannot go on with " +
                           quote(rest.substr(0, std::max<std::size_t>(character_length(rest), 1)));
    if (dynamic_cast<const Json::out_of_range*>(&error) != nullptr) cause = "a number is too large";
    throw TreeFault{position - 1, "this is not JSON: " + cause};
  }

 private:
  // What the next value is.
  enum class Place : char { node, label, number, children, target, ignored };

  struct Frame {
    Place next;
    bool closes = false;  // a node
    bool is_new = false;  // an array [label, children...] of which nothing is read yet
    bool is_object = false;
    bool labelled = false;
    std::string stray = {};  // the last key that means nothing
  };

  static const char* expectation(Place place) {
    if (place == Place::children) return R"("children" must be an array)";
    if (place == Place::target) return R"("target" must be a number or text)";
    return "a label must be text, a number or an array of numbers";
  }

  Place place() {
    if (frames_.empty()) return Place::node;
    Frame& frame = frames_.back();
    if (!std::exchange(frame.is_new, false)) return frame.next;
    forest_.open();
    return std::exchange(frame.next, Place::node);
  }

  bool scalar(std::string_view text, std::optional<double> number) {
    const Place here = place();
    if (here == Place::children || (here == Place::number && !number))
      return refuse(expectation(here));
    if (here == Place::target) forest_.set_target(std::string(text));
    if (here == Place::number) numbers_.push_back(*number);
    if (here == Place::node) forest_.open();
    if (here == Place::node || here == Place::label)
      accept(number ? forest_.set_label(std::vector{*number}) : forest_.set_label(text));
    if (here == Place::node) forest_.close();
    return true;
  }

  bool end() {
    if (frames_.back().closes) forest_.close();
    frames_.pop_back();
    return true;
  }

  void accept(const std::string& cause) const {
    if (!cause.empty()) refuse(cause);
  }

  bool refuse(std::string cause) const {  // NOLINT(modernize-use-nodiscard)
    const std::streamoff position = stream_.rdbuf()->pubseekoff(0, std::ios::cur, std::ios::in);
    throw TreeFault{static_cast<std::size_t>(std::max<std::streamoff>(position, 1) - 1),
                    std::move(cause)};
  }

  std::string_view text_;
  std::istringstream stream_;  // which knows how far the parser has read
  Forest& forest_;
  bool many_;
  std::vector<Frame> frames_;
  std::vector<double> numbers_;
};

}  // namespace

void parse_json(std::string_view text, Forest& forest, bool many) {
  TreeListener(text, forest, many).parse();
}

}  // namespace randlearn
