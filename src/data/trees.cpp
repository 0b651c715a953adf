#include "randlearn/trees.h"

#include <algorithm>
#include <map>

#include "core/fail.h"
#include "core/file.h"
#include "core/text.h"
#include "data/files/bytes.h"
#include "data/forest.h"
#include "data/typing.h"

namespace randlearn {
namespace {

bool is_json(std::string_view text) {
  const std::size_t first = text.find_first_not_of(" \t\r\n");
  return first != std::string_view::npos && (text[first] == '{' || text[first] == '[');
}

// Whether the JSON text is one value over several lines, rather than a value on each line.
bool is_one_document(std::string_view text) {
  const std::string_view line =
      text.substr(0, text.find_first_of("\r\n", text.find_first_of("{[")));
  Index depth = 0;
  bool quoted = false;
  for (std::size_t i = 0; i < line.size(); ++i) {
    if (line[i] == '\\') {
      ++i;
    } else if (line[i] == '"') {
      quoted = !quoted;
    } else if (!quoted) {
      depth += static_cast<Index>(line[i] == '{' || line[i] == '[') -
               static_cast<Index>(line[i] == '}' || line[i] == ']');
    }
  }
  return depth > 0;
}

class TreeFile {
 public:
  TreeFile(Bytes bytes, std::string source) : bytes_(std::move(bytes)), name_(std::move(source)) {
    ReadReport report;
    decompress(bytes_, name_, report);
    text_ = decode(bytes_, "", name_, report);
  }

  Dataset read() {
    if (is_json(text_) && is_one_document(text_)) {
      parse(text_);
    } else {
      for (std::string_view rest = text_; !rest.empty();) {
        ++line_;
        if (const std::string_view line = take_line(rest); !trim(line).empty()) parse_line(line);
      }
    }
    if (forest_.trees() == 0) fail<DataError>("{}: there are no trees", name_);
    Table targets = target_table();
    return {std::move(forest_).table(name_), std::move(targets)};
  }

 private:
  void parse_line(std::string_view line) {
    const std::size_t colon = line.find_first_of(":\t({[\"");
    const bool has_target = colon != std::string_view::npos &&
                            (line[colon] == ':' || line[colon] == '\t') &&
                            !trim(line.substr(0, colon)).empty();
    if (!has_target && colon == std::string_view::npos && forest_.trees() == 0 &&
        line.find_first_of(",;") != std::string_view::npos) {
      fail<DataError>(
          "{}: this looks like a table, but a file of trees has a line such as target:a(b c) for "
          "each",
          name_);
    }
    parse(has_target ? line.substr(colon + 1) : line, has_target ? colon + 1 : 0);
    if (has_target) forest_.set_target(std::string(trim(line.substr(0, colon))));
  }

  void parse(std::string_view text, std::size_t offset = 0) try {
    if (is_json(text)) {
      parse_json(text, forest_, offset == 0);
    } else {
      parse_brackets(text, forest_);
    }
    lines_.resize(forest_.trees(), std::max<Index>(line_, 1));
  } catch (const TreeFault& fault) {
    const std::string_view before = text.substr(0, fault.position);
    fail<DataError>("{}, line {}, character {}: {}", name_,
                    std::max<Index>(line_, 1) + std::count(before.begin(), before.end(), '\n'),
                    offset + before.size() - before.rfind('\n'), fault.cause);
  }

  // In the INEX form, the number before the colon is a class.
  [[nodiscard]] Table target_table() const {
    const auto& texts = forest_.targets();
    if (std::ranges::none_of(texts, [](const auto& text) { return text.has_value(); })) return {};
    std::vector<double> numbers;
    std::vector<std::int32_t> codes;
    std::vector<std::string> names;
    std::map<std::string, std::int32_t> levels;
    bool whole = true;
    for (std::size_t i = 0; i < texts.size(); ++i) {
      if (!texts[i] || texts[i]->empty() || !is_utf8(*texts[i]))
        fail<DataError>("{}, line {}: tree {} has no target in UTF-8, but others do", name_,
                        lines_[i], i + 1);
      const auto [level, is_new] = levels.try_emplace(*texts[i], names.size());
      if (is_new) names.push_back(*texts[i]);
      codes.push_back(level->second);
      if (const auto number = parse_number(*texts[i])) numbers.push_back(*number);
      whole = whole && texts[i]->find_first_not_of("0123456789") == std::string::npos;
    }
    if (numbers.size() == texts.size()) {
      const Column column = Column::numbers("target", std::move(numbers));
      return Table(
          {whole && text_.find("($)") != std::string_view::npos ? column.to_categories() : column},
          name_, lines_);
    }
    if (2 * numbers.size() > texts.size()) {
      const auto word = std::find_if(texts.begin(), texts.end(),
                                     [](const auto& text) { return !parse_number(*text); });
      fail<DataError>("{}, line {}: the target {} is not a number, but most are; correct it", name_,
                      lines_[word - texts.begin()], quote(**word));
    }
    sort_levels(names, codes, LabelType::text);
    return Table({Column::categories("target", std::move(codes), std::move(names))}, name_, lines_);
  }

  Bytes bytes_;
  std::string_view text_;
  std::string name_;
  Forest forest_;
  Index line_ = 0;
  std::vector<Index> lines_;
};

}  // namespace

Table parse_trees(const std::vector<std::string>& texts) {
  return parse_trees(texts, [](Index i) { return fmt::format("tree {}", i); });
}

Table parse_trees(const std::vector<std::string>& texts,
                  const std::function<std::string(Index)>& place) {
  if (texts.empty()) fail<DataError>("there are no trees");
  Forest forest;
  for (Index i = 0; i < std::ssize(texts); ++i) {
    try {
      is_json(texts[i]) ? parse_json(texts[i], forest, false) : parse_brackets(texts[i], forest);
    } catch (const TreeFault& fault) {
      fail<DataError>("{}, character {}: {}", place(i), fault.position + 1, fault.cause);
    }
  }
  return std::move(forest).table({});
}

Dataset parse_tree_file(Bytes bytes, const std::string& source) {
  return TreeFile(std::move(bytes), source).read();
}

Dataset read_trees(const std::string& path) {
  return parse_tree_file(read_file(path), input_name(path));
}

}  // namespace randlearn
