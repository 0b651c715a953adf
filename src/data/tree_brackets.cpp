#include "core/text.h"
#include "data/forest.h"

namespace randlearn {
namespace {

constexpr std::string_view kSpaces = " \t\r\n,";

class BracketParser {
 public:
  BracketParser(std::string_view text, Forest& forest) : text_(text), forest_(forest) {}

  void parse() {
    if (!skip()) refuse("there is no tree");
    const bool label_inside = text_[at_] == '(';
    do {
      if (!skip())
        refuse("the tree ends, but " + std::to_string(depth_) + " of its brackets are still open");
      if (text_[at_] == ')') {
        close();
      } else {
        label_inside ? read_inside() : read_outside();
      }
    } while (depth_ > 0);
    if (skip())
      refuse(text_[at_] == ')' ? "this bracket closes nothing"
                               : "the tree has ended, but the text goes on");
  }

 private:
  [[noreturn]] void refuse(std::string cause) const { throw TreeFault{at_, std::move(cause)}; }

  // False at the end of the text.
  bool skip() {
    at_ = std::min(text_.find_first_not_of(kSpaces, at_), text_.size());
    return at_ < text_.size();
  }

  std::string_view word() {
    const std::size_t first = at_;
    if (at_ < text_.size() && text_[at_] == '"') {
      const std::size_t last = text_.find('"', first + 1);
      if (last == std::string_view::npos) refuse("this quote is never closed");
      at_ = last + 1;
      return text_.substr(first + 1, last - first - 1);
    }
    at_ = std::min(text_.find_first_of(" \t\r\n,()", at_), text_.size());
    return text_.substr(first, at_ - first);
  }

  void open(std::string_view label) {
    forest_.open();
    if (!is_utf8(label)) refuse("the label is not UTF-8");
    if (const std::string cause = label.empty() ? "" : forest_.set_label(label); !cause.empty())
      refuse(cause);
  }

  void close() {
    if (depth_ == 0) refuse("this bracket closes nothing");
    forest_.close();
    --depth_;
    ++at_;
  }

  // label(children), where $ stands for no child
  void read_outside() {
    if (text_[at_] == '(') refuse("this bracket has no label before it");
    const std::string_view label = word();
    if (label == "$" && depth_ > 0) return;
    open(label);
    if (!skip() || text_[at_] != '(') return forest_.close();
    ++at_;
    ++depth_;
  }

  // (label children)
  void read_inside() {
    const bool branches = text_[at_] == '(';
    if (branches) {
      ++at_;
      ++depth_;
      skip();
    }
    open(word());
    if (!branches) forest_.close();
  }

  std::string_view text_;
  Forest& forest_;
  std::size_t at_ = 0;
  Index depth_ = 0;
};

}  // namespace

void parse_brackets(std::string_view text, Forest& forest) { BracketParser(text, forest).parse(); }

}  // namespace randlearn
